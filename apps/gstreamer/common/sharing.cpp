#include "common/sharing.hpp"

#include "base/text.hpp"
#include "common/bus.hpp"

namespace framewire::gst {

void Warnings::add(std::string text) {
  constexpr std::size_t kMostUnread = 16;
  const std::lock_guard lock(mutex_);
  if (texts_.size() == kMostUnread) texts_.pop_front();
  texts_.push_back(std::move(text));
}

std::optional<std::string> Warnings::take() {
  const std::lock_guard lock(mutex_);
  if (texts_.empty()) return std::nullopt;
  std::string text = std::move(texts_.front());
  texts_.pop_front();
  return text;
}

Result<Setup> Setup::create(const Settings& settings) {
  if (settings.url.empty()) {
    return Error(Errc::invalid_argument, "set the url property, as in url=tcp://127.0.0.1:5000");
  }
  ConnectionOptions connection;
  if (!settings.key_file.empty()) {
    const auto key = Key::load(settings.key_file);
    FRAMEWIRE_TRY(key);
    connection.key = *key;
  }
  const auto warnings = std::make_shared<Warnings>();
  const auto log = [warnings](LogLevel level, std::string_view text) {
    write_log(level, text);
    if (level >= LogLevel::warning) warnings->add(std::string(text));
  };
  auto engine = Engine::create({.log = log, .log_level = LogLevel::debug});
  FRAMEWIRE_TRY(engine);
  return Setup{settings, warnings, *std::move(engine), std::move(connection)};
}

Result<void> check_agreement(const Settings& opened, const Settings& joining) {
  if (opened.key_file == joining.key_file && opened.redundant_url == joining.redundant_url) {
    return {};
  }
  return detail::fail(Errc::invalid_argument,
                      "the elements at {} share a connection, so give them the same {}",
                      detail::printable(opened.url),
                      opened.key_file != joining.key_file ? "key-file" : "redundant-url");
}

}  // namespace framewire::gst
