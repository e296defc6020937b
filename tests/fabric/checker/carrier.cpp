#include "fabric/checker/carrier.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "adapters/fabric/offers.hpp"
#include "base/random.hpp"
#include "fabric/checker/state.hpp"

namespace framewire::test::checker {

namespace real = detail::fabric;

constexpr std::size_t kBuffersEachWay = 32;

EfaAddress EfaAddress::make(std::uint16_t queue_pair, std::uint32_t queue_key) {
  return {.gid = {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x0e, 0xfa},
          .queue_pair = queue_pair,
          .queue_key = queue_key,
          .check = (std::uint64_t{queue_key} << 16 | queue_pair) * 0x9e3779b97f4a7c15};
}

Carrier::Carrier() {
  real::Settings tcp;
  tcp.provider = "tcp";
  tcp.writes = false;
  domain_ = *real::Domain::open(*real::choose_offer(real_library(), tcp, "127.0.0.1"));
  endpoint_ =
      *real::Endpoint::open(*domain_, {.sends = kBuffersEachWay, .receives = kBuffersEachWay});
  sockaddr_in name{};
  std::memcpy(&name, endpoint_->name().data(), sizeof name);
  address_ = EfaAddress::make(name.sin_port, static_cast<std::uint32_t>(detail::random_bits()));
  for (std::size_t index = 0; index < kBuffersEachWay; ++index) {
    offer(*buffers_.emplace_back(std::make_unique_for_overwrite<Buffer>()));
    idle_.push_back(buffers_.emplace_back(std::make_unique_for_overwrite<Buffer>()).get());
  }
}

bool Carrier::send(Fragment fragment, std::span<const std::byte> bytes) {
  if (broken_ || idle_.empty()) return false;
  if (!std::exchange(has_peer_, true)) {
    const sockaddr_in name{AF_INET, fragment.to.queue_pair, {htonl(INADDR_LOOPBACK)}, {}};
    broken_ = !endpoint_->set_peer(std::as_bytes(std::span(&name, 1)));
  }
  Buffer& buffer = *idle_.back();
  fragment.from = address_;
  buffer.fragment = fragment;
  std::ranges::copy(bytes, buffer.bytes.begin());
  const iovec whole{&buffer.fragment, sizeof fragment + bytes.size()};
  std::array<void*, 1> descriptors{};
  const Result<bool> taken = endpoint_->send({{&whole, 1}, descriptors, &buffer.context});
  broken_ = broken_ || !taken;
  if (!taken || !*taken) return false;
  idle_.pop_back();
  return true;
}

void Carrier::poll(const Listener& listener) {
  std::array<real::Completion, 2 * kBuffersEachWay> room{};
  for (int round = 0; round < 8; ++round) {
    const auto batch = endpoint_->completions().read(room);
    broken_ = broken_ || !batch;
    if (!batch || batch->empty()) return;
    for (const real::Completion& completion : *batch) {
      Buffer& buffer = *static_cast<Buffer*>(completion.op_context);
      if ((completion.flags & FI_RECV) == 0) {
        idle_.push_back(&buffer);
        continue;
      }
      if (buffer.fragment.to == address_) {
        listener(buffer.fragment, std::span(buffer.bytes).first(completion.len - sizeof(Fragment)));
      }
      offer(buffer);
    }
  }
}

void Carrier::offer(Buffer& buffer) {
  const std::span room(reinterpret_cast<std::byte*>(&buffer.fragment),
                       sizeof(Fragment) + kFragmentBytes);
  const Result<bool> taken = endpoint_->receive(room, nullptr, &buffer.context);
  broken_ = broken_ || !taken || !*taken;
}

}  // namespace framewire::test::checker
