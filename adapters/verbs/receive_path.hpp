#pragma once

#include "adapters/verbs/endpoint_path.hpp"
#include "base/ring.hpp"

namespace framewire::detail::verbs {

/// Keeps receives posted, and reports what the device has placed. It never touches a payload.
class VerbsReceivePath final : public EndpointPath<ReceivePath> {
 public:
  explicit VerbsReceivePath(std::unique_ptr<Endpoint> opened);

  Result<void> post_receive(Lane lane, std::span<std::byte> buffer,
                            const Registration& registration, std::uint32_t cookie) override;
  Result<void> poll(ReceiveHandler& handler) override;
  [[nodiscard]] PathCounters counters() const override { return counters_; }

 private:
  struct Offer {
    ibv_sge buffer{};
    std::uint32_t cookie = 0;
  };

  Result<void> offer(Lane lane, Offer offered);
  Result<void> land(Lane lane, const ibv_wc& completion, ReceiveHandler& handler);

  PerLane<Ring<Offer>> offers_;  ///< In the order in which the device uses them.
  PathCounters counters_;
};

}  // namespace framewire::detail::verbs
