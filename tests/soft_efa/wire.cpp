#include "wire.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "settings.hpp"

namespace soft_efa {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

/// A socket on which `action`, bind or connect, has succeeded with the place's name; or -1.
int open_socket(const Place& place, int (*action)(int, const sockaddr*, socklen_t)) {
  sockaddr_un name{.sun_family = AF_UNIX};
  char* end = stpcpy(name.sun_path + 1, "soft-efa/");
  for (const std::uint8_t byte : place.gid) end += std::snprintf(end, 3, "%02x", byte);
  end += std::snprintf(end, 4, "/%02x", place.block);
  const auto size = static_cast<socklen_t>(end - reinterpret_cast<char*>(&name));
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0);
  if (action(socket, reinterpret_cast<sockaddr*>(&name), size) == 0) return socket;
  close(socket);
  return -1;
}

/// False once the other end has closed and all that it sent has been handed on.
bool read_from(Link& link, const Wire::OnMessage& on_message) {
  char* const start = link.input.data();
  const ssize_t count =
      recv(link.socket, start + link.input_bytes, link.input.size() - link.input_bytes, 0);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  std::string_view rest(start, link.input_bytes + count);
  for (Header header; rest.size() >= sizeof header;) {
    std::memcpy(&header, rest.data(), sizeof header);
    const std::size_t bytes = header.op == Op::send && !header.is_answer ? header.bytes : 0;
    if (rest.size() - sizeof header < bytes) break;
    on_message(link, header, rest.substr(sizeof header, bytes));
    rest.remove_prefix(sizeof header + bytes);
  }
  std::memmove(start, rest.data(), rest.size());
  link.input_bytes = rest.size();
  return true;
}

}  // namespace

void Link::put(const Header& header) {
  output.append(reinterpret_cast<const char*>(&header), sizeof header);
}

void Link::flush() {
  if (output.empty()) return;
  const ssize_t count =
      send(socket, &output[written_bytes], output.size() - written_bytes, MSG_NOSIGNAL);
  if (count > 0) written_bytes += count;
  if (written_bytes < output.size() / 2) return;
  output.erase(0, written_bytes);
  written_bytes = 0;
}

Wire::Wire(const Gid& own) : own_{.gid = own}, listener_(open_socket(own_, bind)) {
  while (listener_ < 0 && own_.block != UINT8_MAX) {
    ++own_.block;
    listener_ = open_socket(own_, bind);
  }
  if (listen(listener_, SOMAXCONN) != 0) die("cannot listen on an abstract Unix socket");
}

/// Abstract sockets have no permissions and a link reaches registered memory, so it is for one
/// user.
Link* Wire::adopt(int socket, const std::optional<Place>& dialled) {
  if (socket < 0) return nullptr;
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) {
    close(socket);
    return nullptr;
  }
  return &links_.emplace_back(Link{.socket = socket, .process = peer.pid, .dialled = dialled});
}

Link* Wire::link_to(const Place& peer) {
  for (Link& link : links_) {
    if (link.dialled == peer) return &link;
  }
  return adopt(open_socket(peer, connect), peer);
}

void Wire::wait(int doorbell, std::chrono::nanoseconds longest) {
  using namespace std::chrono_literals;
  interests_ = {{.fd = doorbell, .events = POLLIN}, {.fd = listener_, .events = POLLIN}};
  for (const Link& link : links_) {
    const short events = link.output.empty() ? POLLIN : POLLIN | POLLOUT;
    interests_.push_back({.fd = link.socket, .events = events});
  }
  const timespec pause{longest / 1s, longest % 1s / 1ns};
  ppoll(interests_.data(), interests_.size(), &pause, nullptr);

  std::size_t index = 2;
  for (Link& link : links_) link.is_readable = (interests_[index++].revents & ~POLLOUT) != 0;
  if (eventfd_t rings = 0; interests_[0].revents != 0) eventfd_read(doorbell, &rings);
  if (interests_[1].revents != 0) adopt(accept4(listener_, nullptr, nullptr, kSocketFlags), {});
}

void Wire::receive(const OnMessage& on_message, const OnLoss& on_loss) {
  links_.remove_if([&](Link& link) {
    if (!link.is_readable || read_from(link, on_message)) return false;
    if (link.dialled) on_loss(*link.dialled);
    close(link.socket);
    return true;
  });
}

void Wire::flush() {
  for (Link& link : links_) link.flush();
}

}  // namespace soft_efa
