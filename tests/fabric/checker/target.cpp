#include "fabric/checker/target.hpp"

#include <algorithm>
#include <utility>

namespace framewire::test::checker {

constexpr int kBadRemoteAddress = 7;
constexpr int kReceiveTooShort = 11;
constexpr int kUnknownPeer = 14;

Target::~Target() {
  for (const std::optional<Arrival>& arrival : last_landed_) {
    if (arrival) bequeath(*arrival);
  }
}

void Target::on_fragment(const Fragment& fragment, std::span<const std::byte> bytes,
                         bool from_known_peer) {
  initiator_ = fragment.from;
  const bool is_write = fragment.kind == Fragment::Kind::write;
  if (is_write && !from_known_peer) return answer(fragment.number, kUnknownPeer);
  Partial& partial = partials_[fragment.number];
  if (const int code = place(fragment, bytes, partial)) return answer(fragment.number, code);
  partial.landed_bytes += bytes.size();
  if (partial.landed_bytes < fragment.total_bytes) return;

  Arrival arrival{is_write, std::nullopt, std::move(partial.packet), fragment.number};
  if (fragment.has_immediate) arrival.immediate = fragment.immediate;
  partials_.erase(fragment.number);
  // The efa fabric keeps a message for which there is no receive yet; the bare device cannot.
  if (!domain_.direct) answer(*std::exchange(arrival.to_acknowledge, std::nullopt), 0);
  arrivals_.push_back(std::move(arrival));
}

int Target::place(const Fragment& fragment, std::span<const std::byte> bytes, Partial& partial) {
  if (fragment.kind == Fragment::Kind::send) {
    partial.packet.resize(fragment.total_bytes);
    std::ranges::copy(bytes, partial.packet.data() + fragment.offset);
    return 0;
  }
  Region* const region =
      domain_.find(fragment.key, fragment.address, fragment.total_bytes, FI_REMOTE_WRITE | FI_RECV);
  if (region == nullptr) return kBadRemoteAddress;
  partial.region.emplace(*region);  // An emulated write would go on after its region had closed.
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(fragment.address + fragment.offset));
  return 0;
}

void Target::deliver(const Faults& faults) {
  if (faults.replay_packet) replay(false);
  if (faults.replay_immediate) replay(true);
  std::erase_if(arrivals_, [&](const Arrival& arrival) { return land(arrival); });
  while (!answers_.empty() && carrier_.send(answers_.front())) answers_.pop_front();
}

bool Target::land(const Arrival& arrival) {
  fi_cq_data_entry entry{};
  entry.flags = (arrival.is_write ? FI_RMA | FI_REMOTE_WRITE : FI_MSG | FI_RECV) |
                (arrival.immediate ? FI_REMOTE_CQ_DATA : 0);
  entry.len = arrival.packet.size();
  entry.data = arrival.immediate.value_or(0xdeadbeef);
  int code = 0;
  if (!arrival.is_write || (arrival.immediate && writes_use_receives_)) {
    if (receives_.empty()) return false;
    const Receive receive = receives_.front();
    receives_.pop_front();
    ledger_.release_buffers(receive.context);
    entry.op_context = receive.context;
    code = entry.len > receive.buffer.iov_len ? kReceiveTooShort : 0;
    if (code == 0)
      std::ranges::copy(arrival.packet, static_cast<std::byte*>(receive.buffer.iov_base));
  }
  if (!arrival.is_write || arrival.immediate) ledger_.complete(entry, code);
  if (arrival.to_acknowledge) answer(*arrival.to_acknowledge, code);
  last_landed_[arrival.is_write ? 1 : 0] = arrival;
  return true;
}

void Target::replay(bool is_write) {
  if (receives_.empty() || std::exchange(replayed_[is_write ? 1 : 0], true)) return;
  if (const std::optional<Arrival> old = bequest(is_write)) arrivals_.push_back(*old);
}

void Target::answer(std::uint64_t number, int device_code) {
  answers_.push_back(
      {.to = initiator_, .kind = Fragment::Kind::answer, .number = number, .error = device_code});
}

}  // namespace framewire::test::checker
