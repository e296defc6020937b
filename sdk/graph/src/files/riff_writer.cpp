#include <optional>
#include <vector>

#include "base/errors.hpp"
#include "files/writer.hpp"
#include "framewire/riff.hpp"

namespace framewire::detail {

namespace {

class AncillaryWriter final : public Writer {
 public:
  explicit AncillaryWriter(OutputFile& file) : file_(file) {}

  Result<void> write(const graph::Frame& frame) override {
    if (!riff_) {
      auto riff = RiffWriter::create(file_.hand_over(), {.overwrite = true});
      FRAMEWIRE_TRY(riff);
      riff_ = std::move(*riff);
    }
    bytes_.resize(frame.payload.size_bytes());
    frame.payload.copy_to(bytes_);
    return riff_->write(bytes_);
  }

  Result<void> finish() override { return riff_ ? riff_->finish() : Result<void>(); }

 private:
  OutputFile& file_;
  std::optional<RiffWriter> riff_;
  std::vector<std::byte> bytes_;
};

}  // namespace

std::unique_ptr<Writer> make_riff_writer(OutputFile& file, graph::Context& /*context*/) {
  return std::make_unique<AncillaryWriter>(file);
}

}  // namespace framewire::detail
