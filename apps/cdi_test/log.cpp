#include "log.hpp"

#include <algorithm>
#include <ctime>

#include "base/text.hpp"
#include "failure.hpp"
#include "file.hpp"

namespace framewire::cdi_test {
namespace {

/// One call, which stdio keeps in one piece.
void put_text(std::FILE* file, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), file);
  std::fflush(file);
}

std::string utc_now() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", ::gmtime_r(&now.tv_sec, &parts));
  return fmt::format("{}.{:06}Z", text.data(), now.tv_nsec / 1000);
}

}  // namespace

Result<Log> Log::open(const LogPlan& plan) {
  return plan.path.empty() ? Log(plan) : Log(plan).moved_to(plan.path);
}

Result<Log> Log::moved_to(const std::string& path) const {
  File file = open_file(path, "we");
  if (!file) return file_error(plan_->per_connection ? "--logs" : "--log", "create", path);
  Log log = *this;
  log.path_ = path;
  log.file_ = std::move(file);
  return log;
}

Result<Log> Log::of_connection(const std::string& name) const {
  Log log = *this;
  log.prefix_ = name + ": ";
  if (!plan_->per_connection) return log;
  std::string suffix = name;
  std::replace(suffix.begin(), suffix.end(), '/', '_');
  return log.moved_to(fmt::format("{}_{}.log", path_, suffix));
}

Result<Log> Log::of_library() const {
  if (!file_) return *this;
  return moved_to(std::string(path_).insert(path_.rfind('/') + 1, "SDK_"));
}

void Log::write_line(Severity severity, std::string_view text) const {
  const bool is_error = severity <= Severity::error;
  std::string_view label = severity == Severity::warning ? "WARNING: " : "";
  if (is_error) label = "ERROR: ";
  const std::string line =
      fmt::format("[{}] {}{}\n", utc_now(), label, detail::printable(prefix_ + std::string(text)));
  put_text(file_ ? file_.get() : stdout, line);
  if (is_error && plan_->errors_to_stderr) put_text(stderr, line);
}

void Log::print(std::string_view lines) const {
  put_text(stdout, lines);
  if (file_) put_text(file_.get(), lines);
}

}  // namespace framewire::cdi_test
