#include "signals/pattern.hpp"

#include <array>

#include "base/errors.hpp"
#include "nodes/generator.hpp"

namespace framewire::detail {

namespace {

class PatternNode final : public Generator {
 public:
  explicit PatternNode(graph::GeneratorOptions options) : Generator(std::move(options)) {}

  [[nodiscard]] graph::NodeTraits traits() const noexcept override {
    return {.type = "pattern", .has_outputs = true, .has_thread = true};
  }

  Result<void> open(graph::Context& context) override {
    FRAMEWIRE_TRY(Generator::open(context));
    if (format().frame_bytes() >= pattern::kLeastBytes) return {};
    return fail(Errc::invalid_argument, "a frame of {} takes {} bytes, and the pattern needs {}",
                to_string(format()), format().frame_bytes(), pattern::kLeastBytes);
  }

 private:
  Result<void> paint(Buffer& buffer, std::uint64_t number, Timestamp timestamp) override {
    if (buffer.is_fresh()) pattern::fill(buffer.bytes(), ++seeds_);
    pattern::stamp(buffer.bytes(), number, timestamp);
    return {};
  }

  Result<void> emit(const graph::Frame& picture, const Tick& /*tick*/) override {
    context().emit_frame(picture);
    recent_[emitted_++ % recent_.size()] = picture.payload.share();
    return {};
  }

  std::uint64_t seeds_ = 0;
  std::size_t emitted_ = 0;
  /// A pool lends the buffer that came back last. Keeping three makes at least four take turns, so
  /// that neighbouring frames differ, and no cache flatters a benchmark.
  std::array<Payload, 3> recent_;
};

}  // namespace

}  // namespace framewire::detail

std::unique_ptr<framewire::graph::Node> framewire::graph::make_pattern(GeneratorOptions options) {
  return std::make_unique<detail::PatternNode>(std::move(options));
}
