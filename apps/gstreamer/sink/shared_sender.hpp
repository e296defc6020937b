#pragma once

#include <gst/gst.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "common/handles.hpp"
#include "common/sharing.hpp"
#include "framewire/sender.hpp"

namespace framewire::gst {

/// The sender that the sinks with one URL and source name share. Safe to call from any thread.
class SharedSender {
 public:
  static std::string key_of(const Settings& settings) {
    return settings.url + '\0' + settings.source_name;
  }
  static Result<std::shared_ptr<SharedSender>> open(Setup setup);
  SharedSender(Setup setup, Sender sender);

  [[nodiscard]] const Setup& setup() const { return setup_; }
  [[nodiscard]] Sender& sender() { return sender_; }

  void close() { given_up_ = sender_.close(); }
  /// How many payloads close() could not deliver.
  [[nodiscard]] std::uint64_t given_up() const { return given_up_; }

  /// Reserves the first free one of "audio", "audio2" and so on.
  std::string claim_name(const std::string& kind);
  /// Reserves this very name.
  Result<void> claim_exactly(const std::string& name);
  void release_name(const std::string& name);

  /// The TAI time at which the running time of `element` was 0. Sinks of one pipeline get the very
  /// same answer, which keeps their streams in step.
  Timestamp origin_of(GstElement* element);

  std::optional<std::string> take_warning();

 private:
  Setup setup_;
  Sender sender_;
  std::atomic<std::uint64_t> given_up_ = 0;
  std::mutex mutex_;
  std::set<std::string> names_;
  /// When each pipeline clock read 0. The clocks are only told apart, never used through this.
  std::map<const GstClock*, Timestamp> epochs_;
};

}  // namespace framewire::gst
