#include <utility>

#include "fuzz/targets.hpp"
#include "probe/codec.hpp"
#include "probe/handshake.hpp"
#include "probe/heartbeat.hpp"

namespace framewire::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxControlBytes = 65536;

void check_message_round_trip(const probe::Message& message) {
  std::vector<std::byte> first;
  encode(message, first);
  const auto result = probe::decode(first, kMaxControlBytes);
  const auto* decoded = std::get_if<probe::Decoded>(&result);
  FUZZ_REQUIRE(decoded != nullptr && decoded->consumed_bytes == first.size());
  std::vector<std::byte> second;
  encode(decoded->message, second);
  FUZZ_REQUIRE(first == second);
}

probe::HandshakeSettings handshake_settings(unsigned choice) {
  probe::HandshakeSettings settings;
  settings.dialled = (choice & 1U) != 0;
  settings.self.role = (choice & 2U) != 0 ? probe::Role::sender : probe::Role::receiver;
  settings.self.adapters = {"verbs", "tcp"};
  settings.stage_timeout = 3s;
  return settings;
}

/// Stands in for the driver, and holds the handshake to the order that a real one relies on.
class NativeEnd {
 public:
  explicit NativeEnd(unsigned choice) : handshake_(handshake_settings(choice), now_) { act(); }

  void hear(const probe::Message& message) {
    if (const auto* pong = std::get_if<probe::Pong>(&message)) {
      heartbeat_.on_pong(*pong, now_);
      FUZZ_REQUIRE(heartbeat_.to_local(pong->ping_sent_ns, now_) <= now_);
    } else if (is_shaking_hands()) {
      handshake_.on_message(message, now_);
      act();
    }
  }

  void let_happen(int event) {
    if (!is_shaking_hands()) return;
    if (event == 1) handshake_.on_timer(now_ += 2s);
    if (event == 2 && path_ == Path::connected) handshake_.on_path_ready({}, now_);
    if (event == 3 && path_ == Path::connected) handshake_.on_probes_landed();
    if (event == 4 && path_ != Path::closed) handshake_.on_path_failed("it broke", now_);
    act();
  }

 private:
  enum class Path : std::uint8_t { closed, open, connected };

  [[nodiscard]] bool is_shaking_hands() const {
    return !handshake_.failure() && handshake_.stage() != probe::Stage::connected;
  }

  void act() {
    while (const auto action = handshake_.next_action()) {
      std::visit([this](const auto& kind) { this->perform(kind); }, *action);
    }
    if (handshake_.failure()) return;
    FUZZ_REQUIRE(handshake_.next_deadline() > now_);
    FUZZ_REQUIRE(handshake_.stage() != probe::Stage::connected || path_ == Path::connected);
  }

  static void perform(const probe::Message& message) { check_message_round_trip(message); }
  void perform(probe::action::Agreed /*action*/) { FUZZ_REQUIRE(!std::exchange(agreed_, true)); }
  void perform(probe::action::SendProbes /*action*/) { FUZZ_REQUIRE(path_ == Path::connected); }
  void perform(probe::action::ClosePath /*action*/) { path_ = Path::closed; }

  void perform(probe::action::OpenPath /*action*/) {
    FUZZ_REQUIRE(agreed_ && path_ == Path::closed && ++opened_ <= 2);
    path_ = Path::open;
    handshake_.on_path_opened({1U << 20U, 8192, 64, {}}, now_);
  }

  void perform(probe::action::ConnectPath /*action*/) {
    const probe::PathEnd& limits = handshake_.agreement().limits;
    FUZZ_REQUIRE(path_ == Path::open && limits.window > 0 && limits.window <= 64);
    FUZZ_REQUIRE(limits.max_packet_bytes >= 1024 && limits.max_packet_bytes <= 8192);
    path_ = Path::connected;
  }

  probe::Instant now_{1h};
  probe::Handshake handshake_;
  probe::Heartbeat heartbeat_{1s, 1s, now_};
  Path path_ = Path::closed;
  bool agreed_ = false;
  int opened_ = 0;
};

}  // namespace

// The input is a byte that chooses the end, and then steps: a byte that is an event at that end,
// or 0 and a message from its peer.
void native_control(Bytes bytes) {
  Script script(bytes);
  NativeEnd end(script.byte());
  while (!script.done()) {
    if (const int event = script.byte() % 5; event != 0) {
      end.let_happen(event);
      continue;
    }
    const auto result = probe::decode(script.rest(), kMaxControlBytes);
    const auto* decoded = std::get_if<probe::Decoded>(&result);
    if (decoded == nullptr) return;
    FUZZ_REQUIRE(script.take(decoded->consumed_bytes).size() == decoded->consumed_bytes);
    check_message_round_trip(decoded->message);
    end.hear(decoded->message);
  }
}

}  // namespace framewire::fuzz
