#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "probe/instant.hpp"
#include "probe/messages.hpp"

namespace framewire::probe {

//   version ---> address ---> data_path ---> proof ---> connected
//   Hello        Offer        the adapter    PathReady, probe packets,
//   Welcome      Answer       connects       Connected
//                   ^             |            |
//                   +--------- PathFailed -----+     the dialler offers its next adapter
//
// Any stage may end in a Refusal or at its deadline.
enum class Stage : std::uint8_t { version, address, data_path, proof, connected };

std::string_view to_string(Stage stage);

struct HandshakeSettings {
  bool dialled = false;
  Introduction self;
  std::uint16_t oldest_version = kOldestVersion;
  std::uint16_t newest_version = kNewestVersion;
  Duration stage_timeout{};
  // Fresh random values, of which the listener's are used.
  std::uint64_t epoch = 0;
  LaneToken lane_token{};
  std::string left_out{};  ///< Why this end offers fewer adapters than it might.
};

/// What the peers have settled so far.
struct Agreement {
  std::uint16_t version = 0;
  std::uint64_t features = 0;
  std::uint64_t epoch = 0;
  LaneToken lane_token{};
  Introduction peer;
  bool sends = false;  ///< Whether this end is the sender.
  std::string adapter;
  PathEnd limits;           ///< The smaller of each limit, with the peer's address.
  std::string passed_over;  ///< The adapters that failed, and why.
};

struct Failure {
  Stage stage = Stage::version;
  std::string reason;
  bool refused = false;  ///< One end said no, as opposed to saying nothing.
};

/// What the driver is to do, besides sending messages.
namespace action {
struct Agreed {};       ///< The peer is known. The driver may refuse() it.
struct OpenPath {};     ///< Open Agreement::adapter, then call on_path_opened().
struct ConnectPath {};  ///< Connect it to Agreement::limits, then call on_path_ready().
struct SendProbes {
  Place target;
};
struct ClosePath {};
}  // namespace action

using Action = std::variant<Message, action::Agreed, action::OpenPath, action::ConnectPath,
                            action::SendProbes, action::ClosePath>;

/// Takes either end of a connection from its first message to a proven data path. The driver takes
/// all actions after each input.
class Handshake {
 public:
  Handshake(HandshakeSettings settings, Instant now);

  void on_message(const Message& message, Instant now);
  void on_timer(Instant now);

  void on_path_opened(PathEnd end, Instant now);
  /// A receiver says where the probe writes are to land.
  void on_path_ready(Place probe_target, Instant now);
  void on_probes_landed();
  void on_path_failed(const std::string& reason, Instant now);

  /// Tells the peer why, and fails.
  void refuse(std::string reason);

  std::optional<Action> next_action();
  [[nodiscard]] Instant next_deadline() const noexcept { return deadline_; }

  [[nodiscard]] Stage stage() const noexcept { return stage_; }
  [[nodiscard]] const Agreement& agreement() const noexcept { return agreement_; }
  [[nodiscard]] const std::optional<Failure>& failure() const noexcept { return failure_; }

 private:
  void on_hello(const Hello& hello, Instant now);
  void on_welcome(const Welcome& welcome, Instant now);
  [[nodiscard]] std::string explain(const Refusal& refusal) const;
  void on_offer(const Offer& offer, Instant now);
  void on_path_message(const Message& message, Instant now);

  bool agree_with(const Introduction& peer);
  void connect_path(const PathEnd& peer, Instant now);
  void probe_when_ready();
  void abandon_path(const std::string& reason, Instant now);
  void offer_next_adapter(Instant now);
  void enter(Stage stage, Instant now);
  void send(Message message) { actions_.emplace_back(std::move(message)); }

  HandshakeSettings settings_;
  Stage stage_ = Stage::version;
  Instant deadline_;
  Agreement agreement_;
  std::optional<Failure> failure_;
  std::deque<Action> actions_;
  std::vector<std::string> candidates_;  // The adapters that both ends have, and are untried.

  /// One try of one adapter.
  struct Attempt {
    std::optional<PathEnd> own_end;
    PathEnd offered_end;
    std::optional<Place> probe_target;
  };
  std::optional<Attempt> attempt_;
  std::uint8_t attempt_number_ = 0;
};

}  // namespace framewire::probe
