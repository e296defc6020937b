#include "sink/shared_sender.hpp"

#include <utility>

#include "base/text.hpp"
#include "framewire/clock.hpp"

namespace framewire::gst {

Result<std::shared_ptr<SharedSender>> SharedSender::open(Setup setup) {
  setup.connection.name = setup.settings.source_name;
  const Destination destination(setup.settings.url, setup.settings.redundant_url);
  auto sender = Sender::open(setup.engine, {.to = {destination}, .connection = setup.connection});
  FRAMEWIRE_TRY(sender);
  return std::make_shared<SharedSender>(std::move(setup), *std::move(sender));
}

SharedSender::SharedSender(Setup setup, Sender sender)
    : setup_(std::move(setup)), sender_(std::move(sender)) {}

std::string SharedSender::claim_name(const std::string& kind) {
  const std::lock_guard lock(mutex_);
  std::string name = kind;
  for (int number = 2; !names_.insert(name).second; ++number) name = kind + std::to_string(number);
  return name;
}

Result<void> SharedSender::claim_exactly(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (names_.insert(name).second) return {};
  return detail::fail(Errc::invalid_argument, "another sink at {} has the stream-name \"{}\"",
                      detail::printable(setup_.settings.url), detail::printable(name));
}

void SharedSender::release_name(const std::string& name) {
  const std::lock_guard lock(mutex_);
  names_.erase(name);
}

// The epoch is kept, so that timestamps are as evenly spaced as the pipeline's. It moves only when
// a clock such as a sound card's has drifted, however long this thread is held up between readings.
Timestamp SharedSender::origin_of(GstElement* element) {
  constexpr Duration kMostDrift = std::chrono::milliseconds(20);
  const Ref<GstClock> clock(gst_element_get_clock(element));
  const Timestamp before = Clock().now();
  const Duration reading(clock ? gst_clock_get_time(clock.get()) : 0);
  const Timestamp after = Clock().now();
  const Duration base_time(clock ? gst_element_get_base_time(element) : 0);

  const std::lock_guard lock(mutex_);
  Timestamp& epoch = epochs_.try_emplace(clock.get(), after - reading).first->second;
  const bool drifted =
      epoch + reading < before - kMostDrift || epoch + reading > after + kMostDrift;
  if (clock && drifted) epoch = after - reading;
  return epoch + base_time;
}

std::optional<std::string> SharedSender::take_warning() {
  while (const auto event = sender_.next()) {
    const auto* declined = std::get_if<StreamDeclined>(&*event);
    if (declined == nullptr) continue;
    for (const StreamStatus& stream : sender_.status().streams) {
      if (stream.id != declined->stream) continue;
      return detail::printable(
          fmt::format("a receiver declines the stream \"{}\": {}", stream.name, declined->reason));
    }
  }
  return setup_.warnings->take();
}

}  // namespace framewire::gst
