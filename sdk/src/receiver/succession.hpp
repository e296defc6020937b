#pragma once

#include <list>

#include "receiver/remote_sender.hpp"

namespace framewire::detail {

/// Decides which source each of a receiver's senders stands for.
///
/// A newcomer succeeds a sender of its name that has left, or that does not answer when asked.
/// Otherwise it is a namesake, and starts a source. One that was succeeded and comes back is a
/// source of its own until its successor has left. So a wrong guess costs no payload.
class Succession {
 public:
  /// `senders` has those that left first at its front.
  Succession(std::list<RemoteSender>& senders, const ConnectionOptions& options);

  /// As ReceiveHost::vet().
  bool vet(const PeerInfo& peer, Instant since, Instant now);
  /// Before a connection of `sender` is reported up.
  void on_arrival(RemoteSender& sender, const PeerInfo& peer, Instant now);
  /// After one has been reported down.
  void on_departure(const RemoteSender& sender);

  /// The sender that stands for it, or did when it left; null if it is forgotten.
  [[nodiscard]] RemoteSender* holder_of(SourceId source) const;

 private:
  [[nodiscard]] RemoteSender* predecessor_of(const std::string& name, Instant now) const;
  [[nodiscard]] bool is_unresponsive(const RemoteSender& sender, Instant now) const;

  std::list<RemoteSender>& senders_;
  Duration patience_;
};

}  // namespace framewire::detail
