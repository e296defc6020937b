#include <map>
#include <vector>

#include "fuzz/targets.hpp"
#include "probe/cdi/reassembler.hpp"

namespace framewire::fuzz {
namespace {

namespace aws = probe::cdi;

/// Holds the reassembler to what PayloadSink promises, on which a receiver's memory depends.
class StrictSink final : public aws::PayloadSink {
 public:
  Answer answer = Answer::take;

  [[nodiscard]] bool is_filling() const { return total_bytes_.has_value(); }

  Answer on_begin(const aws::PayloadHeader& header, aws::Instant /*arrived*/,
                  bool /*may_wait*/) override {
    FUZZ_REQUIRE(!is_filling());
    if (answer == Answer::take) total_bytes_ = header.total_bytes;
    parts_.clear();
    return answer;
  }

  void on_data(std::uint32_t offset_bytes, Bytes data) override {
    FUZZ_REQUIRE(is_filling() && offset_bytes + data.size() <= total_bytes_);
    if (!data.empty()) parts_.emplace(offset_bytes, data.size());
  }

  void on_complete() override {
    std::uint64_t end = 0;
    for (const auto& [offset, size] : parts_) {
      FUZZ_REQUIRE(offset == end);
      end += size;
    }
    FUZZ_REQUIRE(end == total_bytes_);
    total_bytes_.reset();
  }

  void on_broken() override {
    FUZZ_REQUIRE(is_filling());
    total_bytes_.reset();
  }

  void on_missing(std::uint32_t count) override { FUZZ_REQUIRE(!is_filling() && count > 0); }

 private:
  std::optional<std::uint64_t> total_bytes_;
  std::multimap<std::uint64_t, std::uint64_t> parts_;
};

void check_data_codec(Bytes message, aws::Protocol protocol) {
  const auto packet = aws::decode_data(message, protocol);
  if (!packet) return;
  std::vector<std::byte> header(aws::encoded_bytes(packet->header, protocol));
  FUZZ_REQUIRE(header.size() + packet->data.size() == message.size());
  FUZZ_REQUIRE(as_text(message).starts_with(as_text(encode(packet->header, protocol, header))));

  const auto extra = aws::decode_extra(packet->header.payload.extra);
  std::array<std::byte, aws::kMaxExtraBytes> buffer{};
  if (extra) FUZZ_REQUIRE(aws::decode_extra(encode(*extra, buffer)) == extra);
}

}  // namespace

// The input is a byte of settings, and then steps: a byte for the sink's answer and the time that
// passes, and a message.
void cdi_data(Bytes bytes) {
  Script script(bytes);
  const unsigned settings = script.byte();
  const auto protocol = (settings & 1U) != 0 ? aws::Protocol::v1 : aws::Protocol::v2;
  StrictSink sink;
  aws::Reassembler reassembler(
      {.protocol = protocol, .joins_midway = (settings & 2U) != 0, .max_held_packets = 8}, sink);
  aws::Instant now{std::chrono::hours(1)};
  while (!script.done()) {
    const int step = script.byte();
    sink.answer = static_cast<StrictSink::Answer>(step % 3);
    now += step / 3 * std::chrono::milliseconds(30);
    reassembler.poll(now);
    const Bytes given = script.datagram();
    const std::vector<std::byte> message(given.begin(), given.end());
    check_data_codec(message, protocol);
    reassembler.on_message(message, now);
  }
  reassembler.finish();
  FUZZ_REQUIRE(!sink.is_filling());
}

}  // namespace framewire::fuzz
