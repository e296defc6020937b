#include "base/errors.hpp"
#include "files/writer.hpp"

namespace framewire::detail {

namespace {

class RawWriter final : public Writer {
 public:
  explicit RawWriter(OutputFile& file) : file_(file) {}

  Result<void> write(const graph::Frame& frame) override {
    for (const Segment segment : frame.payload.segments()) FRAMEWIRE_TRY(file_.write(segment));
    return {};
  }

 private:
  OutputFile& file_;
};

}  // namespace

std::unique_ptr<Writer> make_raw_writer(OutputFile& file, graph::Context& /*context*/) {
  return std::make_unique<RawWriter>(file);
}

}  // namespace framewire::detail
