#include "common/log.hpp"

#include <cerrno>
#include <cstring>
#include <ctime>
#include <mutex>
#include <system_error>

#include "base/errors.hpp"
#include "common/boundary.hpp"

namespace framewire::detail::cdi_api {
namespace {

struct GlobalLog {
  static GlobalLog& get() {
    static auto* const instance = new GlobalLog;  // Outlives exit(), as the handles do.
    return *instance;
  }

  std::mutex mutex;
  std::shared_ptr<Log> log = std::make_shared<Log>();
  CdiLogHandle handle = Logs::reserve();
};

constexpr int kNoLevel = -1;
std::atomic<int> stderr_level = kNoLevel;

void print(std::FILE* file, const CdiLogMessageCbData& message) {
  std::timespec now{};
  std::tm utc{};
  std::array<char, sizeof "2000-01-01T00:00:00"> time{};
  std::timespec_get(&now, TIME_UTC);
  std::strftime(time.data(), time.size(), "%FT%T", ::gmtime_r(&now.tv_sec, &utc));
  std::fprintf(file, "%s.%06ldZ %s\n", time.data(), now.tv_nsec / 1000, render(message).c_str());
  std::fflush(file);
}

std::shared_ptr<Log> log_of(CdiConnectionHandle connection) {
  if (connection == nullptr) return Log::global();
  return Logs::table().find_if([&](const Log& log) { return log.connection() == connection; });
}

template <typename Change>
void change_every_log(Change change) {
  change(*Log::global());
  Logs::table().for_each(change);
}

}  // namespace

std::string render(const CdiLogMessageCbData& message) {
  std::string text = fmt::format("[{}] ", text_of(CdiUtilityKeyEnumToString(
                                              kKeyLogLevel, static_cast<int>(message.log_level))));
  if (!text_of(message.source_code_function_name_ptr).empty()) {
    text += fmt::format("{}:{}: ", message.source_code_function_name_ptr,
                        message.source_code_line_number);
  }
  const char* line = message.message_str;
  for (int index = 0; index < message.line_count; ++index, line += std::strlen(line) + 1) {
    text.append(index == 0 ? "" : "\n    ").append(line);
  }
  return text;
}

Log::Log() {
  enabled_[kLogComponentGeneric] = true;
  for (auto& level : levels_) level = kLogInfo;
}

Result<std::shared_ptr<Log>> Log::open(const CdiLogMethodData* method,
                                       CdiConnectionHandle connection) {
  auto log = std::make_shared<Log>();
  log->connection_ = connection;
  const auto model = global();
  if (method == nullptr) {
    log->callback_ = model->callback_;
    log->file_ = model->file_;
  } else if (method->log_method == kLogMethodCallback) {
    log->callback_ = method->callback_data;
    if (log->callback_.log_msg_cb_ptr == nullptr) {
      return fail(Errc::invalid_argument, "kLogMethodCallback needs a log_msg_cb_ptr");
    }
  } else if (method->log_method == kLogMethodFile) {
    const std::string path(text_of(method->log_filename_str));
    std::FILE* const file = std::fopen(path.c_str(), "ae");
    if (file == nullptr) {
      return fail(Errc::io, "cannot open the log '{}': {}", path,
                  std::generic_category().message(errno));
    }
    log->file_.reset(file, [](std::FILE* open) { std::fclose(open); });
  }
  for (std::size_t component = 0; component < kLogComponentLast; ++component) {
    log->enabled_[component] = model->enabled_[component].load();
    log->levels_[component] = model->levels_[component].load();
  }
  return log;
}

std::shared_ptr<Log> Log::global() {
  const std::lock_guard lock(GlobalLog::get().mutex);
  return GlobalLog::get().log;
}

void Log::set_global(std::shared_ptr<Log> log) {
  const std::lock_guard lock(GlobalLog::get().mutex);
  GlobalLog::get().log = log ? std::move(log) : std::make_shared<Log>();
}

std::shared_ptr<Log> Log::find(CdiLogHandle handle) {
  auto log = Logs::table().find(handle);
  return log ? log : global();
}

bool Log::wants(CdiLogComponent component, CdiLogLevel level) const {
  return component < kLogComponentLast && has(component) && level <= levels_[component];
}

void Log::write(CdiLogMessageCbData message) const {
  if (!wants(message.component, message.log_level)) return;
  message.connection_handle = connection_;
  message.log_user_cb_param = callback_.log_user_cb_param;
  if (callback_.log_msg_cb_ptr != nullptr) {
    callback_.log_msg_cb_ptr(&message);
  } else {
    print(file_ ? file_.get() : stdout, message);
  }
  if (static_cast<int>(message.log_level) <= stderr_level) print(stderr, message);
}

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

CdiLogHandle CdiLogGlobalGet() { return api::GlobalLog::get().handle; }

CdiReturnStatus CdiLogComponentEnable(CdiConnectionHandle connection, CdiLogComponent component,
                                      bool enable) {
  const auto log = api::log_of(connection);
  if (!log) return kCdiStatusInvalidHandle;
  if (component >= kLogComponentLast) return kCdiStatusInvalidParameter;
  log->enable(component, enable);
  return kCdiStatusOk;
}

bool CdiLogComponentIsEnabled(CdiConnectionHandle connection, CdiLogComponent component) {
  const auto log = api::log_of(connection);
  return log && component < kLogComponentLast && log->has(component);
}

CdiReturnStatus CdiLogLevelSet(CdiConnectionHandle connection, CdiLogComponent component,
                               CdiLogLevel level) {
  const auto log = api::log_of(connection);
  if (!log) return kCdiStatusInvalidHandle;
  if (component >= kLogComponentLast || level >= kLogLast) return kCdiStatusInvalidParameter;
  log->set_level(component, level);
  return kCdiStatusOk;
}

CdiReturnStatus CdiLogComponentEnableGlobal(CdiLogComponent component, bool enable) {
  if (component >= kLogComponentLast) return kCdiStatusInvalidParameter;
  api::change_every_log([&](api::Log& log) { log.enable(component, enable); });
  return kCdiStatusOk;
}

CdiReturnStatus CdiLogLevelSetGlobal(CdiLogComponent component, CdiLogLevel level) {
  if (component >= kLogComponentLast || level >= kLogLast) return kCdiStatusInvalidParameter;
  api::change_every_log([&](api::Log& log) { log.set_level(component, level); });
  return kCdiStatusOk;
}

CdiReturnStatus CdiLogStderrEnable(bool enable, CdiLogLevel level) {
  if (level >= kLogLast) return kCdiStatusInvalidParameter;
  api::stderr_level = enable ? static_cast<int>(level) : api::kNoLevel;
  return kCdiStatusOk;
}
