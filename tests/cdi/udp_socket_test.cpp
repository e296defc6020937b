#include "adapters/cdi/udp_socket.hpp"

#include <gtest/gtest.h>
#include <poll.h>

#include "io/loop.hpp"
#include "support/results.hpp"

namespace framewire::detail::cdi_wire {
namespace {

struct IdleWorker final : Worker {
  using Worker::Worker;
  Instant step(Instant /*now*/) override { return kNever; }
};

// A sender that waits for a restarted receiver can hit that moment, and its data path is then
// opened at this address.
TEST(CdiUdpSocket, KnowsTheDestinationOfADatagramThatCameAsItWasOpened) {
  Descriptor bound(::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0));
  const SocketAddress any_port = *SocketAddress::numeric("127.0.0.1", 0);
  ASSERT_EQ(::bind(bound.get(), any_port.get(), any_port.length()), 0);
  const SocketAddress local = SocketAddress::local_of(bound.get());
  ASSERT_EQ(::sendto(bound.get(), "early", 5, 0, local.get(), local.length()), 5);
  pollfd arrival{bound.get(), POLLIN, 0};
  ASSERT_EQ(::poll(&arrival, 1, 30'000), 1);

  const auto loop = test::must(Loop::create());
  IdleWorker worker(*loop);
  UdpSocket socket(std::move(bound), worker);
  const std::span<const Datagram> datagrams = socket.receive();
  ASSERT_EQ(datagrams.size(), 1U);
  EXPECT_EQ(ntohl(datagrams[0].destination.s_addr), INADDR_LOOPBACK);
}

}  // namespace
}  // namespace framewire::detail::cdi_wire
