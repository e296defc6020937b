#include "monitor/viewers.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "nodes/presence.hpp"

namespace framewire::detail::monitor {

namespace {

constexpr std::size_t kMostViewers = 128;
constexpr std::size_t kMostHeadBytes = 8192;
constexpr Duration kPatience = std::chrono::seconds(30);
constexpr std::string_view kEndOfHead = "\r\n\r\n";
constexpr std::string_view kHeadTooLarge =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\n"
    "Content-Length: 0\r\n\r\n";

bool can_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

bool Viewers::Viewer::has_work() const {
  return !output.bytes.empty() || input.size() == kMostHeadBytes ||
         input.find(kEndOfHead) != std::string::npos;
}

void Viewers::serve(Duration timeout) {
  std::vector<pollfd> sockets;
  sockets.reserve(viewers_.size() + 1);
  for (const Viewer& viewer : viewers_) {
    sockets.push_back({viewer.socket.get(), viewer.has_work() ? short{POLLOUT} : short{POLLIN}, 0});
  }
  sockets.push_back({listener_, POLLIN, 0});
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(timeout, Duration()));
  poll(sockets.data(), sockets.size(), static_cast<int>(wait.count()));

  for (std::size_t index = 0; index < viewers_.size(); ++index) {
    if (sockets[index].revents != 0 && !step(viewers_[index])) viewers_[index].socket = {};
  }
  std::erase_if(viewers_, [limit = now() - kPatience](const Viewer& viewer) {
    return !viewer.socket || viewer.answered < limit;
  });
  if (sockets.back().revents != 0) admit();
}

// A newcomer replaces whoever has been quiet the longest, so idle connections lock nobody out.
// Only a few come in at a time, so that each is heard before it can be replaced.
void Viewers::admit() {
  for (std::size_t count = 0; count < kMostViewers / 8; ++count) {
    Descriptor socket(accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket) return;
    if (viewers_.size() == kMostViewers) {
      viewers_.erase(std::min_element(
          viewers_.begin(), viewers_.end(),
          [](const Viewer& left, const Viewer& right) { return left.answered < right.answered; }));
    }
    viewers_.push_back({std::move(socket), now()});
  }
}

bool Viewers::step(Viewer& viewer) {
  if (!viewer.has_work() && !receive(viewer)) return false;
  if (!viewer.has_work()) return true;
  if (viewer.output.bytes.empty()) {
    const std::size_t end = viewer.input.find(kEndOfHead);
    if (end == std::string::npos) {
      viewer.output = {std::string(kHeadTooLarge), true};
    } else {
      const std::size_t size = end + kEndOfHead.size();
      viewer.output = http_->answer(std::string_view(viewer.input).substr(0, size));
      viewer.input.erase(0, size);
    }
    viewer.answered = now();
  }
  return send(viewer);
}

bool Viewers::receive(Viewer& viewer) {
  std::array<char, kMostHeadBytes> bytes{};
  const ssize_t size =
      recv(viewer.socket.get(), bytes.data(), bytes.size() - viewer.input.size(), 0);
  if (size <= 0) return size < 0 && can_retry();
  viewer.input.append(bytes.data(), static_cast<std::size_t>(size));
  return true;
}

bool Viewers::send(Viewer& viewer) {
  const auto rest = std::string_view(viewer.output.bytes).substr(viewer.sent_bytes);
  const ssize_t size = ::send(viewer.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
  if (size < 0) return can_retry();
  viewer.sent_bytes += static_cast<std::size_t>(size);
  if (viewer.sent_bytes < viewer.output.bytes.size()) return true;
  viewer.sent_bytes = 0;
  return !std::exchange(viewer.output, {}).is_last;
}

}  // namespace framewire::detail::monitor
