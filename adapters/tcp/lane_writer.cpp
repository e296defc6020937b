#include "adapters/tcp/lane_writer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "base/errors.hpp"
#include "io/assist.hpp"
#include "probe/bytes.hpp"

namespace framewire::detail::tcp {
namespace {

constexpr std::size_t kLentBytesPerStep = std::size_t{1} << 20;
/// Bytes that wait in the socket are sent when an acknowledgement comes, on whichever core takes
/// it: on one host, the receiver's. Keeping few there leaves that work to the sender.
constexpr int kMostUnsentBytes = 256 << 10;
constexpr std::size_t kCopiedBytesPerCall = std::size_t{512} << 10;
constexpr std::size_t kMostGatheredParts = 1024;
/// Below this, the two further system calls of lending cost more than the copy.
constexpr std::uint64_t kSmallestLentBytes = std::uint64_t{64} << 10;

}  // namespace

LaneWriter::LaneWriter(Descriptor socket, Worker& worker, bool may_lend)
    : socket_(std::move(socket)),
      watch_(worker, socket_.get(), Watch::Interest::read_write),
      may_lend_(may_lend) {
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsentBytes,
               sizeof kMostUnsentBytes);
  queue_.reserve(64);
  gathered_.reserve(kMostGatheredParts);
}

void LaneWriter::post(const Operation& operation) {
  Frame frame{.sources = operation.sources,
              .lend = operation.lendable && operation.total_bytes >= kSmallestLentBytes,
              .is_write = operation.kind == Operation::Kind::write};
  probe::Writer{frame.header}(FrameHeader{static_cast<std::uint32_t>(operation.total_bytes),
                                          operation.tag, frame.is_write ? operation.target.key : 0,
                                          operation.target.address});
  if (frame.lend && may_lend_ && !lender_) {
    lender_ = PageLender::create();
    may_lend_ = lender_.has_value();
  }
  queue_.push(frame);
}

Segment LaneWriter::part_of(const Frame& frame, std::size_t part) {
  return part == 0 ? Segment(frame.header) : frame.sources[part - 1].bytes;
}

Result<void> LaneWriter::write() {
  if (watch_.hung_up) return Error::fixed(Errc::disconnected, "the peer closed a lane");
  for (std::size_t written = 0; has_work() && written < kLentBytesPerStep / 2;) {
    const bool lends = may_lend_ && queue_.front().lend && part_ != 0;
    // Lending can raise SIGPIPE, which only an I/O thread is sure to block.
    if (lends && Assist::is_active()) break;
    const auto count = lends ? lend() : copy();
    FRAMEWIRE_TRY(count);
    advance(*count);
    written += *count;
  }
  return {};
}

Result<std::size_t> LaneWriter::lend() {
  if (!lender_->is_loaded()) {
    const Segment rest = part_of(queue_.front(), part_).subspan(part_bytes_);
    may_lend_ = lender_->load(rest.first(std::min(rest.size(), kLentBytesPerStep))).has_value();
    if (!may_lend_) return 0;
  }
  auto count = lender_->unload(socket_.get());
  if (count && *count == 0) watch_.writable = false;
  if (count || count.error().code() == Errc::disconnected) return count;
  // Only what the socket took has been counted, so the pipe's bytes can be copied instead.
  may_lend_ = false;
  lender_.reset();
  return 0;
}

bool LaneWriter::gather() {
  gathered_.clear();
  gathered_bytes_ = 0;
  for (std::size_t index = 0; index < queue_.size(); ++index) {
    const Frame& frame = queue_[index];
    for (std::size_t part = index == 0 ? part_ : 0; part <= frame.sources.size(); ++part) {
      if ((part != 0 && frame.lend && may_lend_) || gathered_.size() == kMostGatheredParts ||
          gathered_bytes_ == kCopiedBytesPerCall) {
        return true;
      }
      const Segment rest = part_of(frame, part).subspan(gathered_.empty() ? part_bytes_ : 0);
      const std::size_t count = std::min(rest.size(), kCopiedBytesPerCall - gathered_bytes_);
      gathered_.push_back({const_cast<std::byte*>(rest.data()), count});
      gathered_bytes_ += count;
    }
  }
  return false;
}

Result<std::size_t> LaneWriter::copy() {
  const bool more = gather();
  msghdr message{};
  message.msg_iov = gathered_.data();
  message.msg_iovlen = gathered_.size();
  const ssize_t count = ::sendmsg(socket_.get(), &message, MSG_NOSIGNAL | (more ? MSG_MORE : 0));
  if (count < 0 && errno != EAGAIN) return system_error("cannot write to a lane", errno);
  const auto sent = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  if (sent < gathered_bytes_) watch_.writable = false;
  return sent;
}

void LaneWriter::advance(std::size_t bytes) {
  part_bytes_ += bytes;
  while (!queue_.empty() && part_bytes_ >= part_of(queue_.front(), part_).size()) {
    part_bytes_ -= part_of(queue_.front(), part_).size();
    if (++part_ <= queue_.front().sources.size()) continue;
    queue_.pop();
    part_ = 0;
    ++finished_;
  }
}

}  // namespace framewire::detail::tcp
