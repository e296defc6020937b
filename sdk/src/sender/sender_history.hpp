#pragma once

#include <deque>
#include <map>
#include <utility>

#include "connection/history.hpp"
#include "connection/stream_history.hpp"

namespace framewire::detail {

/// What a sender remembers of the streams and the receivers that have gone.
class SenderHistory {
 public:
  void on_route_ended(StreamStatus status) {
    std::deque<StreamStatus>& streams = ended_streams_[status.peer];
    const auto oldest = remember(streams, std::move(status), kEndedStreamsKept);
    if (oldest) forgotten_.add(*oldest);
  }

  void on_peer_left(PeerStatus status) {
    const auto oldest = remember(departed_peers_, std::move(status), kDepartedPeersKept);
    if (!oldest) return;
    for (const StreamStatus& stream : ended_streams_[oldest->id]) forgotten_.add(stream);
    ended_streams_.erase(oldest->id);
  }

  void add_status(Status& status) const {
    status.peers.insert(status.peers.end(), departed_peers_.begin(), departed_peers_.end());
    for (const auto& [peer, ended] : ended_streams_) {
      status.streams.insert(status.streams.end(), ended.begin(), ended.end());
    }
    forgotten_.add_status(status);
  }

  /// For receivers that were cut off.
  StreamHistory streams;

 private:
  std::map<PeerId, std::deque<StreamStatus>> ended_streams_;
  std::deque<PeerStatus> departed_peers_;
  ForgottenStreams forgotten_;
};

}  // namespace framewire::detail
