#pragma once

// Where the library's messages go, and which of them.

#include <stdbool.h>

#include "cdi_core_api.h"
#include "cdi_log_enums.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

/// Where one is taken, NULL and that of a log that has gone both mean the global log.
typedef struct CdiLogState* CdiLogHandle;

typedef struct CdiLogMessageCbData {
  CdiConnectionHandle connection_handle;  ///< NULL in the global log.
  CdiUserCbParameter log_user_cb_param;
  CdiLogComponent component;
  CdiLogLevel log_level;
  const char* source_code_function_name_ptr;  ///< May be NULL.
  int source_code_line_number;
  int line_count;
  const char* message_str;  ///< `line_count` strings, each behind the terminator of the last.
} CdiLogMessageCbData;

/// Runs on any thread, I/O threads among them. It must not block, or call anything but the logger.
typedef void (*CdiLogMessageCallback)(const CdiLogMessageCbData* data);

typedef struct CdiLogCallbackData {
  CdiLogMessageCallback log_msg_cb_ptr;
  CdiUserCbParameter log_user_cb_param;
} CdiLogCallbackData;

struct CdiLogMethodData {
  CdiLogMethod log_method;
  __extension__ union {
    CdiLogCallbackData callback_data;
    const char* log_filename_str;  ///< Appended to, so that several logs can share it.
  };
};

CDI_INTERFACE CdiLogHandle CdiLogGlobalGet(void);

// For one connection's log, or with NULL for the global one.
CDI_INTERFACE CdiReturnStatus CdiLogComponentEnable(CdiConnectionHandle connection,
                                                    CdiLogComponent component, bool enable);
CDI_INTERFACE bool CdiLogComponentIsEnabled(CdiConnectionHandle connection,
                                            CdiLogComponent component);
CDI_INTERFACE CdiReturnStatus CdiLogLevelSet(CdiConnectionHandle connection,
                                             CdiLogComponent component, CdiLogLevel level);

// For every log, present and future.
CDI_INTERFACE CdiReturnStatus CdiLogComponentEnableGlobal(CdiLogComponent component, bool enable);
CDI_INTERFACE CdiReturnStatus CdiLogLevelSetGlobal(CdiLogComponent component, CdiLogLevel level);

/// Copies the messages of `level` and graver ones to standard error.
CDI_INTERFACE CdiReturnStatus CdiLogStderrEnable(bool enable, CdiLogLevel level);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
