// What EFA asks of a link, a message prefix and registered memory, tried on the sockets provider.

#include "adapters/cdi/fabric_link.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "adapters/cdi/provider_socket.hpp"
#include "support/results.hpp"

namespace framewire::detail::cdi_wire {
namespace {

using test::must;

class CdiFabricLink : public testing::Test {
 protected:
  fabric::Info offer() const {
    return must(find_offer(*library_, "sockets", SocketAddress::numeric("127.0.0.1", 0)));
  }

  // Sends a header of 13 bytes and `data`, and returns how many bytes the link copied.
  std::size_t send(wire::Bytes data, const std::shared_ptr<Region>& region) {
    const std::span<std::byte> header = writer_.link->header_room().first(13);
    std::fill(header.begin(), header.end(), std::byte{7});
    expected_.assign(header.begin(), header.end());
    expected_.insert(expected_.end(), data.begin(), data.end());
    return must(writer_.link->queue({header, {data.first(5), data.subspan(5)}, 2}, region));
  }

  std::vector<std::byte> receive() {
    const Instant deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    for (Instant now; now < deadline; now = std::chrono::steady_clock::now()) {
      must(writer_.link->poll(now));
      const std::span<const wire::Bytes> messages = must(reader_.link->read(now));
      if (!messages.empty()) return {messages[0].begin(), messages[0].end()};
    }
    return {};
  }

  std::shared_ptr<const fabric::Library> library_ = must(fabric::Library::load(""));
  PacketShape shape_ = efa_shape(8928, 112, 16);
  Opened<PacketReader> reader_ = must(open_fabric_reader(offer(), shape_));
  Opened<PacketWriter> writer_ = must(open_fabric_writer(offer(), shape_, reader_.gid));
  std::vector<std::byte> expected_;
};

TEST_F(CdiFabricLink, LeavesRoomForThePrefixTwiceAsTheSdkDoes) {
  EXPECT_EQ(writer_.link->limits().packet_bytes, 8928U - 2 * 112);
  EXPECT_EQ(efa_shape(8928, 0, 16).send_bytes, 8928U - 64);
}

TEST_F(CdiFabricLink, SendsAPoolsMemoryFromWhereItLies) {
  const std::shared_ptr<Region> region = must(Region::map(1 << 16, Backing::pages));
  std::iota(reinterpret_cast<char*>(region->bytes.data()),
            reinterpret_cast<char*>(region->bytes.data()) + 100, 1);
  for (int count = 0; count < 100; ++count) {
    ASSERT_EQ(send(region->bytes.first(shape_.send_bytes - 13), region), 0U);
    ASSERT_EQ(receive(), expected_);
  }
}

TEST_F(CdiFabricLink, CopiesMemoryThatCannotBeRegistered) {
  const std::vector<std::byte> data(shape_.send_bytes - 13, std::byte{9});
  EXPECT_EQ(send(data, nullptr), data.size());
  EXPECT_EQ(receive(), expected_);
}

TEST_F(CdiFabricLink, OnTcpNoOneKernelBufferCanShutAReadersWindow) {
  constexpr int kLargestKernelBufferBytes = 17 << 16;
  shape_.is_on_tcp = true;
  const Opened<PacketReader> reader = must(open_fabric_reader(offer(), shape_));
  EXPECT_GT(ProviderSocket::listening_at(reader.gid).queue_bytes(), kLargestKernelBufferBytes);
}

TEST_F(CdiFabricLink, RefusesAGidOfAnotherProvider) {
  EXPECT_TRUE(test::fails_with(open_fabric_writer(offer(), shape_, {std::byte{0xFE}}),
                               Errc::malformed, "not one of provider sockets"));
}

}  // namespace
}  // namespace framewire::detail::cdi_wire
