#include "adapters/cdi/udp_socket.hpp"

#include <linux/errqueue.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/errors.hpp"
#include "net/sockets.hpp"

namespace framewire::detail::cdi_wire {
namespace {

constexpr std::size_t kDatagramsPerRead = 32;

template <typename Content>
struct alignas(cmsghdr) Ancillary {
  std::array<std::byte, CMSG_SPACE(sizeof(Content))> bytes{};
};

// The content of a message's ancillary data of this type, or zeros.
template <typename Content>
Content ancillary_of(msghdr& message, int type) {
  Content content{};
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr;
       item = CMSG_NXTHDR(&message, item)) {
    if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == type &&
        item->cmsg_len >= CMSG_LEN(sizeof content)) {
      std::memcpy(&content, CMSG_DATA(item), sizeof content);
    }
  }
  return content;
}

// The kernel notes the address to answer from as it queues a datagram, and so not for one that
// came between bind() and IP_PKTINFO. The address in the packet's header it always gives.
in_addr destination_of(msghdr& message) {
  const auto info = ancillary_of<in_pktinfo>(message, IP_PKTINFO);
  return info.ipi_spec_dst.s_addr != INADDR_ANY ? info.ipi_spec_dst : info.ipi_addr;
}

msghdr message_of(sockaddr_in& address, iovec* data, std::span<std::byte> ancillary) {
  msghdr message{};
  message.msg_name = &address;
  message.msg_namelen = sizeof address;
  message.msg_iov = data;
  message.msg_iovlen = data != nullptr ? 1 : 0;
  message.msg_control = ancillary.data();
  message.msg_controllen = ancillary.size();
  return message;
}

void set_udp_option(int socket, int level, int option, int value) {
  ::setsockopt(socket, level, option, &value, sizeof value);
}

}  // namespace

Result<std::unique_ptr<UdpSocket>> UdpSocket::listen(const SocketAddress& local, const Url& url,
                                                     Worker& worker) {
  auto socket = listen_for_datagrams(local, url);
  FRAMEWIRE_TRY(socket);
  return std::make_unique<UdpSocket>(*std::move(socket), worker);
}

Result<std::unique_ptr<UdpSocket>> UdpSocket::connect(const SocketAddress& peer, const Url& url,
                                                      Worker& worker) {
  auto socket = connect_for_datagrams(peer, url);
  FRAMEWIRE_TRY(socket);
  return std::make_unique<UdpSocket>(*std::move(socket), worker);
}

UdpSocket::UdpSocket(Descriptor socket, Worker& worker)
    : socket_(std::move(socket)),
      watch_(worker, socket_.get()),
      buffers_(kDatagramsPerRead * kMaxDatagramBytes),
      datagrams_(kDatagramsPerRead) {
  set_udp_option(socket_.get(), IPPROTO_IP, IP_PKTINFO, 1);
  set_udp_option(socket_.get(), IPPROTO_IP, IP_RECVERR, 1);
}

void UdpSocket::deepen_queue() const {
  // The first is capped at net.core.rmem_max, and the second needs CAP_NET_ADMIN.
  constexpr int kQueueBytes = 32 << 20;
  set_udp_option(socket_.get(), SOL_SOCKET, SO_RCVBUF, kQueueBytes);
  set_udp_option(socket_.get(), SOL_SOCKET, SO_RCVBUFFORCE, kQueueBytes);
}

std::span<const Datagram> UdpSocket::receive() {
  if (!watch_.readable) return {};
  std::array<mmsghdr, kDatagramsPerRead> messages;
  std::array<iovec, kDatagramsPerRead> rooms;
  std::array<Ancillary<in_pktinfo>, kDatagramsPerRead> ancillary;
  for (std::size_t index = 0; index < kDatagramsPerRead; ++index) {
    rooms[index] = {&buffers_[index * kMaxDatagramBytes], kMaxDatagramBytes};
    messages[index] = {message_of(datagrams_[index].source, &rooms[index], ancillary[index].bytes),
                       0};
  }
  const int result = ::recvmmsg(socket_.get(), messages.data(), kDatagramsPerRead, 0, nullptr);
  // Any other error reports an ICMP message, once, and datagrams may wait behind it.
  if (result < 0 && errno == EAGAIN) watch_.readable = false;

  const auto count = static_cast<std::size_t>(std::max(result, 0));
  for (std::size_t index = 0; index < count; ++index) {
    msghdr& message = messages[index].msg_hdr;
    const bool is_cut = (message.msg_flags & MSG_TRUNC) != 0;
    datagrams_[index].bytes = {&buffers_[index * kMaxDatagramBytes],
                               is_cut ? 0 : messages[index].msg_len};
    datagrams_[index].destination = destination_of(message);
  }
  return std::span(datagrams_).first(count);
}

void UdpSocket::send(std::span<const std::byte> bytes) const {
  // The first try may do no more than report an ICMP message about an earlier datagram.
  if (::send(socket_.get(), bytes.data(), bytes.size(), 0) >= 0) return;
  ::send(socket_.get(), bytes.data(), bytes.size(), 0);
}

void UdpSocket::send_to(std::span<const std::byte> bytes, const sockaddr_in& target,
                        in_addr from) const {
  sockaddr_in address = target;
  iovec data{const_cast<std::byte*>(bytes.data()), bytes.size()};
  Ancillary<in_pktinfo> ancillary;
  msghdr message = message_of(address, &data, ancillary.bytes);
  // A sender takes only what comes from the address that it wrote to.
  const in_pktinfo source{.ipi_ifindex = 0, .ipi_spec_dst = from, .ipi_addr = {}};
  cmsghdr* const item = CMSG_FIRSTHDR(&message);
  item->cmsg_level = IPPROTO_IP;
  item->cmsg_type = IP_PKTINFO;
  item->cmsg_len = CMSG_LEN(sizeof source);
  std::memcpy(CMSG_DATA(item), &source, sizeof source);
  if (::sendmsg(socket_.get(), &message, 0) < 0) ::sendmsg(socket_.get(), &message, 0);
}

std::optional<sockaddr_in> UdpSocket::take_closed_port() {
  while (watch_.hung_up) {
    sockaddr_in target{};
    Ancillary<std::array<std::byte, 128>> ancillary;
    msghdr message = message_of(target, nullptr, ancillary.bytes);
    if (::recvmsg(socket_.get(), &message, MSG_ERRQUEUE) < 0) {
      watch_.hung_up = false;
    } else if (ancillary_of<sock_extended_err>(message, IP_RECVERR).ee_errno == ECONNREFUSED) {
      return target;
    }
  }
  return std::nullopt;
}

}  // namespace framewire::detail::cdi_wire
