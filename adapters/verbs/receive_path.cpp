#include "adapters/verbs/receive_path.hpp"

#include <utility>

namespace framewire::detail::verbs {

VerbsReceivePath::VerbsReceivePath(std::unique_ptr<Endpoint> opened)
    : EndpointPath(std::move(opened)) {
  for (Ring<Offer>& offers : offers_) offers.reserve(capabilities().window);
}

Result<void> VerbsReceivePath::post_receive(Lane lane, std::span<std::byte> buffer,
                                            const Registration& registration,
                                            std::uint32_t cookie) {
  return offer(lane, {region_of(registration).entry(buffer), cookie});
}

Result<void> VerbsReceivePath::poll(ReceiveHandler& handler) {
  for (const Lane lane : {Lane::express, Lane::bulk}) {
    const auto report = [&](const ibv_wc& completion) { return land(lane, completion, handler); };
    FRAMEWIRE_TRY(endpoint().take_completions(lane, report));
  }
  return endpoint().poll_events();
}

Result<void> VerbsReceivePath::offer(Lane lane, Offer offered) {
  FRAMEWIRE_TRY(endpoint().pair(lane).post_receive(offered.cookie, {&offered.buffer, 1}));
  offers_[lane].push(offered);
  return {};
}

Result<void> VerbsReceivePath::land(Lane lane, const ibv_wc& completion, ReceiveHandler& handler) {
  const Offer used = offers_[lane].pop();
  ++counters_.completions;
  if (completion.opcode == IBV_WC_RECV_RDMA_WITH_IMM) {
    FRAMEWIRE_TRY(offer(lane, used));
    handler.on_write(lane, immediate_of(completion).value_or(0));
  } else {
    handler.on_packet(lane, used.cookie, completion.byte_len);
  }
  return {};
}

}  // namespace framewire::detail::verbs
