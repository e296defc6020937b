#pragma once

// Lets a program write to the library's logs. Formats are those of printf().

#include <stdbool.h>

#include "cdi_log_api.h"
#include "cdi_os_api.h"
#include "cdi_utility_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

/// A longer line is cut short.
#define CDI_MAX_LOG_STRING_LENGTH (1024)
#define CDI_MAX_LOG_FUNCTION_NAME_STRING_LENGTH (128)

#define CDI_LOG_HANDLE(log, level, ...) \
  CdiLogger(log, kLogComponentGeneric, level, __func__, __LINE__, __VA_ARGS__)
#define CDI_LOG_THREAD(level, ...) CDI_LOG_HANDLE(CdiLoggerThreadLogGet(), level, __VA_ARGS__)
#define CDI_LOG_THREAD_COMPONENT(level, component, ...) \
  CdiLogger(CdiLoggerThreadLogGet(), component, level, __func__, __LINE__, __VA_ARGS__)

#define CDI_LOG_THREAD_MULTILINE_BEGIN(level, state)                                      \
  CdiLoggerMultilineBegin(CdiLoggerThreadLogGet(), kLogComponentGeneric, level, __func__, \
                          __LINE__, state)
#define CDI_LOG_MULTILINE(state, ...) CdiLoggerMultiline(state, __VA_ARGS__)
#define CDI_LOG_MULTILINE_END(state) CdiLoggerMultilineEnd(state)

typedef struct CdiMultilineLogBufferState CdiMultilineLogBufferState;

/// A message of several lines, while it is put together. Only the logger reads or writes it.
typedef struct {
  bool logging_enabled;
  CdiLogHandle log_handle;
  CdiLogComponent component;
  CdiLogLevel log_level;
  char function_name_str[CDI_MAX_LOG_FUNCTION_NAME_STRING_LENGTH];
  int line_number;
  int line_count;
  CdiMultilineLogBufferState* buffer_state_ptr;
  bool buffer_used;
} CdiLogMultilineState;

// Outside CdiCoreInitialize() and CdiCoreShutdown(), the global log is standard output. It needs
// no setting up, and every message is flushed as it is written, so these three have nothing to do.
CDI_INTERFACE bool CdiLoggerInitialize(void);
CDI_INTERFACE void CdiLoggerShutdown(bool force);
CDI_INTERFACE void CdiLoggerFlushAllFileLogs(void);

CDI_INTERFACE bool CdiLoggerIsEnabled(CdiLogHandle log, CdiLogComponent component,
                                      CdiLogLevel level);
CDI_INTERFACE void CdiLogger(CdiLogHandle log, CdiLogComponent component, CdiLogLevel level,
                             const char* function, int line, const char* format, ...);

// The calling thread's log: its connection's in a callback, and otherwise NULL until it is set.
CDI_INTERFACE CdiLogHandle CdiLoggerThreadLogGet(void);
CDI_INTERFACE bool CdiLoggerThreadLogSet(CdiLogHandle log);
CDI_INTERFACE void CdiLoggerThreadLogUnset(void);

CDI_INTERFACE void CdiLoggerMultilineBegin(CdiLogHandle log, CdiLogComponent component,
                                           CdiLogLevel level, const char* function, int line,
                                           CdiLogMultilineState* state);
CDI_INTERFACE void CdiLoggerMultiline(CdiLogMultilineState* state, const char* format, ...);
/// Takes the message as text, valid until CdiLoggerMultilineEnd(), which then logs nothing.
/// NULL if the log does not want the message.
CDI_INTERFACE char* CdiLoggerMultilineGetBuffer(CdiLogMultilineState* state);
CDI_INTERFACE void CdiLoggerMultilineEnd(CdiLogMultilineState* state);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
