#include <array>
#include <cstdarg>
#include <cstring>
#include <string>

#include "cdi_logger_api.h"
#include "common/boundary.hpp"
#include "common/log.hpp"

struct CdiMultilineLogBufferState {
  std::string lines;  ///< Each with its terminator.
  std::string text;
};

namespace framewire::detail::cdi_api {
namespace {

using LogLine = std::array<char, CDI_MAX_LOG_STRING_LENGTH>;

thread_local CdiLogHandle thread_log = nullptr;

CdiLogMessageCbData message_of(const CdiLogMultilineState& state) {
  return {nullptr,
          nullptr,
          state.component,
          state.log_level,
          state.function_name_str,
          state.line_number,
          state.line_count,
          state.buffer_state_ptr->lines.c_str()};
}

bool is_open(const CdiLogMultilineState* state) {
  return state != nullptr && state->logging_enabled;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

bool CdiLoggerInitialize() { return true; }
void CdiLoggerShutdown(bool /*force*/) {}
void CdiLoggerFlushAllFileLogs() {}

bool CdiLoggerIsEnabled(CdiLogHandle log, CdiLogComponent component, CdiLogLevel level) {
  return api::Log::find(log)->wants(component, level);
}

void CdiLogger(CdiLogHandle log, CdiLogComponent component, CdiLogLevel level, const char* function,
               int line, const char* format, ...) {
  if (format == nullptr || !CdiLoggerIsEnabled(log, component, level)) return;
  api::LogLine text{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  api::guarded([&] {
    api::Log::find(log)->write(
        {nullptr, nullptr, component, level, function, line, 1, text.data()});
    return kCdiStatusOk;
  });
}

CdiLogHandle CdiLoggerThreadLogGet() { return api::thread_log; }

bool CdiLoggerThreadLogSet(CdiLogHandle log) {
  api::thread_log = log;
  return true;
}

void CdiLoggerThreadLogUnset() { api::thread_log = nullptr; }

void CdiLoggerMultilineBegin(CdiLogHandle log, CdiLogComponent component, CdiLogLevel level,
                             const char* function, int line, CdiLogMultilineState* state) {
  if (state == nullptr) return;
  *state = {};
  if (!CdiLoggerIsEnabled(log, component, level)) return;
  state->buffer_state_ptr = new (std::nothrow) CdiMultilineLogBufferState;
  state->logging_enabled = state->buffer_state_ptr != nullptr;
  state->log_handle = log;
  state->component = component;
  state->log_level = level;
  state->line_number = line;
  CdiOsStrCpy(state->function_name_str, sizeof state->function_name_str, function);
}

void CdiLoggerMultiline(CdiLogMultilineState* state, const char* format, ...) {
  if (!api::is_open(state) || format == nullptr) return;
  api::LogLine text{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  api::guarded([&] {
    state->buffer_state_ptr->lines.append(text.data(), std::strlen(text.data()) + 1);
    ++state->line_count;
    return kCdiStatusOk;
  });
}

char* CdiLoggerMultilineGetBuffer(CdiLogMultilineState* state) {
  if (!api::is_open(state)) return nullptr;
  state->buffer_used = api::succeeds([&] {
    state->buffer_state_ptr->text = api::render(api::message_of(*state));
    return true;
  });
  return state->buffer_state_ptr->text.data();
}

void CdiLoggerMultilineEnd(CdiLogMultilineState* state) {
  if (!api::is_open(state)) return;
  api::guarded([&] {
    if (!state->buffer_used) api::Log::find(state->log_handle)->write(api::message_of(*state));
    return kCdiStatusOk;
  });
  delete state->buffer_state_ptr;
  *state = {};
}
