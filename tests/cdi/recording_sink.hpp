#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "cdi/vectors.hpp"
#include "probe/cdi/packetizer.hpp"
#include "probe/cdi/reassembler.hpp"

namespace framewire::test {

/// Keeps what a reassembler says, and checks that it says it in a legal order.
class RecordingSink final : public probe::cdi::PayloadSink {
 public:
  Answer answer = Answer::take;
  std::vector<ByteVector> payloads;
  /// "7 " for a whole payload with that user data, "7! " for a broken one, "?2 " for two missing.
  std::string story;

  Answer on_begin(const probe::cdi::PayloadHeader& header, probe::cdi::Instant, bool) override {
    EXPECT_FALSE(filling_);
    if (header.total_bytes > kMostBytes) return Answer::skip;
    filling_ = answer == Answer::take;
    name_ = std::to_string(header.user_data);
    bytes_.assign(header.total_bytes, std::byte{0xEE});
    return answer;
  }
  void on_data(std::uint32_t offset_bytes, probe::cdi::Bytes data) override {
    ASSERT_TRUE(filling_);
    ASSERT_LE(offset_bytes + data.size(), bytes_.size());
    std::copy(data.begin(), data.end(), bytes_.begin() + offset_bytes);
  }
  void on_complete() override {
    EXPECT_TRUE(std::exchange(filling_, false));
    payloads.push_back(bytes_);
    story += name_ + " ";
  }
  void on_broken() override {
    EXPECT_TRUE(std::exchange(filling_, false));
    story += name_ + "! ";
  }
  void on_missing(std::uint32_t count) override {
    EXPECT_FALSE(filling_);
    story += "?" + std::to_string(count) + " ";
  }

 private:
  static constexpr std::uint32_t kMostBytes = 1 << 16;

  bool filling_ = false;
  std::string name_;
  ByteVector bytes_;
};

/// The messages of the payload that a packetizer has begun.
inline std::vector<ByteVector> messages_of(probe::cdi::Packetizer& packetizer) {
  std::vector<ByteVector> messages;
  while (!packetizer.done()) {
    std::array<std::byte, probe::cdi::kMaxHeaderBytes> header;
    const probe::cdi::PacketParts parts = packetizer.next(header);
    ByteVector& message = messages.emplace_back(copy_of(parts.header));
    for (const auto part : parts.data()) message.insert(message.end(), part.begin(), part.end());
  }
  return messages;
}

}  // namespace framewire::test
