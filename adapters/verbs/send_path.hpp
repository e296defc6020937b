#pragma once

#include "adapters/verbs/endpoint_path.hpp"
#include "adapters/verbs/work_request.hpp"

namespace framewire::detail::verbs {

/// Makes one work request of each operation, and one chain of each post.
///
/// A request's id is its place in the lane, counted from 1. Requests complete in order, so a single
/// completion finishes all up to its own.
class VerbsSendPath final : public EndpointPath<SendPath> {
 public:
  explicit VerbsSendPath(std::unique_ptr<Endpoint> opened);

  Result<std::size_t> post(Lane lane, std::span<const Operation> operations) override;
  Result<void> poll() override;
  [[nodiscard]] std::uint64_t finished(Lane lane) const override { return finished_[lane]; }
  [[nodiscard]] PathCounters counters() const override { return counters_; }

 private:
  void append(Lane lane, const Operation& operation, bool signalled);

  Chain chain_;
  PerLane<std::uint64_t> posted_{};
  PerLane<std::uint64_t> finished_{};
  PathCounters counters_;
};

}  // namespace framewire::detail::verbs
