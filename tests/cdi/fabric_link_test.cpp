// What the sockets provider needs of a link.

#include "adapters/cdi/fabric_link.hpp"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstring>

#include "adapters/cdi/provider_socket.hpp"
#include "cdi/ends.hpp"
#include "probe/cdi/receiver_handshake.hpp"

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

struct LoopbackSocket {
  explicit LoopbackSocket(int type) : socket(::socket(AF_INET, type | SOCK_CLOEXEC, 0)) {
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(socket.get(), generic(), size), 0);
    ::getsockname(socket.get(), generic(), &size);
  }

  sockaddr* generic() { return reinterpret_cast<sockaddr*>(&address); }
  [[nodiscard]] bool becomes_readable() const {
    pollfd entry{socket.get(), POLLIN, 0};
    return ::poll(&entry, 1, 40'000) == 1;
  }

  Descriptor socket;
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

TEST(CdiOnSockets, ADataPortThatDoesNotAnswerHoldsUpNothing) {
  // A listener whose queue is full ignores whoever else connects.
  LoopbackSocket data(SOCK_STREAM);
  const LoopbackSocket filler(SOCK_STREAM);
  ASSERT_EQ(::listen(data.socket.get(), 0), 0);
  ASSERT_EQ(::connect(filler.socket.get(), data.generic(), sizeof data.address), 0);
  wire::Gid gid{};
  std::memcpy(gid.data(), &data.address, sizeof data.address);

  const LoopbackSocket control(SOCK_DGRAM);
  const Sender sender = must(Sender::open(
      must(Engine::create()), {.to = {test::cdi_url("sockets", ntohs(control.address.sin_port))},
                               .connection = {.stage_timeout = std::chrono::milliseconds(500)}}));
  wire::ReceiverHandshake handshake({});
  std::array<std::byte, wire::kMaxControlBytes> buffer{};
  for (bool has_given_gid = false;;) {
    ASSERT_TRUE(control.becomes_readable());
    sockaddr_in source{};
    auto* const from = reinterpret_cast<sockaddr*>(&source);
    socklen_t size = sizeof source;
    const ssize_t bytes =
        ::recvfrom(control.socket.get(), buffer.data(), buffer.size(), 0, from, &size);
    const auto packet =
        wire::decode_control(std::span(buffer).first(static_cast<std::size_t>(bytes)));
    if (!packet) FAIL() << "that was no control packet";
    if (has_given_gid && packet->command == wire::Command::reset) break;
    handshake.on_packet(*packet, {});
    if (handshake.phase() == wire::ReceiverHandshake::Phase::opening) {
      handshake.on_opened(gid, {});
      has_given_gid = true;
    }
    while (const auto reply = handshake.next_outgoing()) {
      const wire::Bytes datagram = encode(*reply, buffer);
      ::sendto(control.socket.get(), datagram.data(), datagram.size(), 0, from, size);
    }
  }

  // The sender has given up and begun again, while the provider is still connecting.
  const Descriptor first(::accept4(data.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
  EXPECT_TRUE(data.becomes_readable());
}

}  // namespace
}  // namespace framewire::detail::cdi_wire
