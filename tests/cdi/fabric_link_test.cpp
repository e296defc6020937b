// What the sockets provider needs of a link.

#include "adapters/cdi/fabric_link.hpp"

#include <gtest/gtest.h>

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

  std::shared_ptr<const fabric::Library> library_ = must(fabric::Library::load(""));
};

TEST_F(CdiFabricLink, OnTcpNoOneKernelBufferCanShutAReadersWindow) {
  constexpr int kLargestKernelBufferBytes = 17 << 16;
  const Opened<PacketReader> reader = must(open_fabric_reader(offer()));
  EXPECT_GT(ProviderSocket::listening_at(reader.gid).queue_bytes(), kLargestKernelBufferBytes);
}

TEST_F(CdiFabricLink, RefusesAGidOfAnotherProvider) {
  EXPECT_TRUE(test::fails_with(open_fabric_writer(offer(), {std::byte{0xFE}}), Errc::malformed,
                               "not one of provider sockets"));
}

}  // namespace
}  // namespace framewire::detail::cdi_wire
