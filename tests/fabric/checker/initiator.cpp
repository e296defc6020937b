#include "fabric/checker/initiator.hpp"

#include <algorithm>

namespace framewire::test::checker {

constexpr int kPeerUnresponsive = 13;

void Initiator::start(Fragment header, std::span<const iovec> buffers, void* context) {
  std::vector<Piece> pieces;
  for (const iovec& buffer : buffers) {
    std::span rest(static_cast<const std::byte*>(buffer.iov_base), buffer.iov_len);
    const std::size_t wanted = header.kind == Fragment::Kind::write ? rest.size() / 4 : rest.size();
    const std::size_t step = std::clamp<std::size_t>(wanted, 128, Carrier::kFragmentBytes);
    while (!rest.empty()) {
      pieces.push_back({header.total_bytes, rest.first(std::min(step, rest.size()))});
      header.total_bytes += pieces.back().bytes.size();
      rest = rest.subspan(pieces.back().bytes.size());
    }
  }
  if (pieces.empty()) pieces.push_back({0, {}});
  std::ranges::shuffle(pieces, random_);
  header.number = started_++;
  flights_[header.number] = {header, context, pieces, static_cast<unsigned>(random_() % 3)};
}

void Initiator::transmit(const Faults& faults) {
  if (const int code = carrier_.broken() ? kPeerUnresponsive : faults.operation_error) {
    while (!flights_.empty()) finish(flights_.begin()->first, code);
  }
  std::vector<Flight*> ready;
  for (auto& [number, flight] : flights_) {
    if (flight.polls_to_wait > 0) {
      --flight.polls_to_wait;
    } else if (!flight.unsent.empty()) {
      ready.push_back(&flight);
    }
  }
  while (!ready.empty()) {
    std::swap(ready[random_() % ready.size()], ready.back());
    Flight& flight = *ready.back();
    flight.header.offset = flight.unsent.back().offset;
    if (!carrier_.send(flight.header, flight.unsent.back().bytes)) return;
    flight.unsent.pop_back();
    // Now and then the rest of an operation has to wait for the next poll.
    if (flight.unsent.empty() || random_() % 16 == 0) ready.pop_back();
  }
}

void Initiator::on_answer(const Fragment& answer) {
  if (flights_.contains(answer.number)) finish(answer.number, answer.error);
}

void Initiator::finish(std::uint64_t number, int device_code) {
  const Flight flight = std::move(flights_.extract(number).mapped());
  const bool is_write = flight.header.kind == Fragment::Kind::write;
  fi_cq_data_entry entry{};
  entry.op_context = flight.context;
  entry.flags = is_write ? FI_RMA | FI_WRITE : FI_MSG | FI_SEND;
  ledger_.complete(entry, device_code);
}

}  // namespace framewire::test::checker
