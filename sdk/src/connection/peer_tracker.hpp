#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/logger.hpp"
#include "connection/delayed_warning.hpp"
#include "connection/kind.hpp"

namespace framewire::detail {

/// Works out one peer's state from its connections, and reports each change of it once.
class PeerTracker {
 public:
  using Report = std::function<void(ConnectionEvent)>;

  /// `urls` has one entry for each path.
  PeerTracker(PeerId id, const std::vector<std::string>& urls, const PortContext& context,
              Report report);

  void on_up(const Connection& connection, std::size_t path, const PeerInfo& peer);
  void on_down(const Connection& connection, const Departure& departure);
  void on_failed_attempt(std::size_t path, const Departure& departure);

  /// This end is leaving: what follows is no news to its application.
  void mute() {
    report_ = nullptr;
    missing_path_.reset();
  }

  [[nodiscard]] PeerId id() const noexcept { return id_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  /// That of the peer that is connected, or was last.
  [[nodiscard]] std::uint64_t instance() const noexcept { return instance_; }
  [[nodiscard]] ConnectionState state() const noexcept { return state_; }
  [[nodiscard]] std::size_t connections() const noexcept { return live_.size(); }
  [[nodiscard]] bool has(const Connection& connection) const;
  [[nodiscard]] PeerStatus status() const;

 private:
  struct Live {
    const Connection* connection;
    std::size_t path;
  };

  [[nodiscard]] bool has_every_path() const;
  void describe_missing_path(std::size_t path);
  void enter(ConnectionState state, const std::string& reason, LogLevel level);

  PeerId id_;
  const PortContext& context_;
  Report report_;
  std::string name_;
  std::uint64_t instance_ = 0;
  ConnectionState state_ = ConnectionState::connecting;
  std::uint64_t arrivals_ = 0;
  bool said_goodbye_ = false;
  std::vector<PathStatus> paths_;  // As they were when last down.
  std::vector<Live> live_;         // A path has two while a dead one is not yet noticed.
  /// Two paths never come up at the same moment, so the second is given time.
  std::unique_ptr<DelayedWarning> missing_path_;
};

/// Counts the connections to a listening port that came to nothing, and logs one a second at most.
class Rejections {
 public:
  void add(const Departure& departure, const Logger& logger, Instant now);
  void add_status(Status& status) const;

 private:
  std::uint64_t count_ = 0;
  std::string last_reason_;
  Instant next_log_;
};

}  // namespace framewire::detail
