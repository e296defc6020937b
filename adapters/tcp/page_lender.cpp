#include "adapters/tcp/page_lender.hpp"

#include <fcntl.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>

#include "base/errors.hpp"

namespace framewire::detail::tcp {

std::optional<PageLender> PageLender::create() {
  constexpr int kPipeBytes = 1 << 20;
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return std::nullopt;
  PageLender lender{Descriptor(ends[0]), Descriptor(ends[1])};
  if (::fcntl(ends[1], F_SETPIPE_SZ, kPipeBytes) < 0) return std::nullopt;
  return lender;
}

std::optional<std::size_t> PageLender::load(Segment bytes) {
  const iovec pages{const_cast<std::byte*>(bytes.data()), bytes.size()};
  const ssize_t count = ::vmsplice(write_end_.get(), &pages, 1, SPLICE_F_NONBLOCK);
  if (count <= 0) return std::nullopt;
  loaded_bytes_ = static_cast<std::size_t>(count);
  return loaded_bytes_;
}

Result<std::size_t> PageLender::unload(int socket) {
  // Not SPLICE_F_MORE: the packet that follows a write may have to wait for credit.
  const ssize_t count =
      ::splice(read_end_.get(), nullptr, socket, nullptr, loaded_bytes_, SPLICE_F_NONBLOCK);
  if (count < 0 && errno == EAGAIN) return 0;
  if (count < 0) return system_error("cannot lend pages to a lane", errno);
  loaded_bytes_ -= static_cast<std::size_t>(count);
  return static_cast<std::size_t>(count);
}

}  // namespace framewire::detail::tcp
