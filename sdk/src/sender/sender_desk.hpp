#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "connection/kind.hpp"
#include "io/mailbox.hpp"
#include "sender/outbound_stream.hpp"

namespace framewire::detail {

/// What a sender's I/O thread shares with the application's threads.
class SenderDesk final : public StreamSponsor, Pinned {
 public:
  SenderDesk(SenderOptions options, EventFlag flag)
      : options_(std::move(options)), events_(std::move(flag)) {}

  [[nodiscard]] const SenderOptions& options() const noexcept { return options_; }
  Mailbox<SenderEvent>& events() noexcept { return events_; }

  [[nodiscard]] Result<void> check(std::string_view name, const Format& format,
                                   const Attributes& attributes) const override;
  [[nodiscard]] Result<void> check_backlog() const override;

  void post(SenderEvent event);

  /// The kinds of connection that every stream must suit.
  void set_plans(std::vector<std::shared_ptr<PortPlan>> plans);

  void set_connected(bool connected);
  void set_closed();
  /// Whether every destination is connected, at once or within `timeout`.
  bool wait_connected(Duration timeout);

 private:
  const SenderOptions options_;
  Mailbox<SenderEvent> events_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<PortPlan>> plans_;
  bool connected_ = true;
  bool closed_ = false;
};

}  // namespace framewire::detail
