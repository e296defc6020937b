#include "adapters/verbs/send_path.hpp"

#include <algorithm>
#include <utility>

namespace framewire::detail::verbs {
namespace {

// Within a chain, a completion is asked for after this much. That frees queue slots before the
// queue runs dry, and keeps one frame's buffer from waiting for the next frame.
constexpr std::size_t kRequestsPerSignal = 32;
constexpr std::uint64_t kBytesPerSignal = 1U << 20U;

Verb verb_of(const Operation& operation) {
  if (operation.kind == Operation::Kind::packet) return Send{};
  return Write{operation.target, operation.tag};
}

}  // namespace

VerbsSendPath::VerbsSendPath(std::unique_ptr<Endpoint> opened)
    : EndpointPath(std::move(opened)),
      chain_(capabilities().window, capabilities().max_write_sources) {}

Result<std::size_t> VerbsSendPath::post(Lane lane, std::span<const Operation> operations) {
  const std::uint64_t room = capabilities().window - (posted_[lane] - finished_[lane]);
  operations = operations.first(std::min<std::uint64_t>(operations.size(), room));
  if (operations.empty()) return std::size_t{0};

  chain_.clear();
  std::size_t quiet_requests = 0;
  std::uint64_t quiet_bytes = 0;
  for (const Operation& operation : operations) {
    ++quiet_requests;
    quiet_bytes += operation.total_bytes;
    // The last is always signalled, since no later request may come to vouch for it.
    const bool signalled = &operation == &operations.back() ||
                           quiet_requests == kRequestsPerSignal || quiet_bytes >= kBytesPerSignal;
    append(lane, operation, signalled);
    if (signalled) quiet_bytes = quiet_requests = 0;
  }
  FRAMEWIRE_TRY(endpoint().pair(lane).post(chain_));
  counters_.operations += operations.size();
  return operations.size();
}

void VerbsSendPath::append(Lane lane, const Operation& operation, bool signalled) {
  const bool inlined = operation.total_bytes <= endpoint().pair(lane).max_inline_bytes();
  chain_.add(++posted_[lane], verb_of(operation), {.signalled = signalled, .inlined = inlined});
  for (const Source& source : operation.sources) {
    chain_.gather(region_of(*source.registration).entry(source.bytes));
  }
}

Result<void> VerbsSendPath::poll() {
  for (const Lane lane : kLanes) {
    const auto finish = [&](const ibv_wc& completion) {
      finished_[lane] = completion.wr_id;
      ++counters_.completions;
      return Result<void>();
    };
    FRAMEWIRE_TRY(endpoint().take_completions(lane, finish));
  }
  return endpoint().poll_events();
}

}  // namespace framewire::detail::verbs
