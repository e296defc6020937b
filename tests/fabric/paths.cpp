#include "fabric/paths.hpp"

#include "adapters/fabric/fabric_adapter.hpp"
#include "base/errors.hpp"
#include "fabric/polling.hpp"
#include "support/results.hpp"

namespace framewire::test {

using detail::Access;
using detail::Lane;
using detail::Operation;

namespace {

constexpr std::uint32_t kReceivesOnOffer = 4;

/// Nobody turns it: it is there for the paths' watches.
detail::Loop& idle_loop() {
  static const auto loop = must(detail::Loop::create());
  return *loop;
}

}  // namespace

PathMaker::PathMaker(const std::string& url, const std::string& library)
    : Worker(idle_loop()),
      url_(must(detail::Url::parse(url))),
      adapter_((url_.scheme == "efa" ? detail::make_efa_adapter
                                     : detail::make_fabric_adapter)({.libfabric = library})) {}

detail::PathContext PathMaker::context() {
  const detail::SocketAddress address = detail::SocketAddress::numeric(url_.host, 0).value();
  return {nullptr, nullptr, {}, url_, false, address, address};
}

Result<std::unique_ptr<detail::SendPath>> PathMaker::sender() {
  FRAMEWIRE_TRY(prepare());
  return adapter_->open_sender(context());
}

Result<std::unique_ptr<detail::ReceivePath>> PathMaker::receiver() {
  FRAMEWIRE_TRY(prepare());
  return adapter_->open_receiver(context());
}

PathPair::PathPair(PathMaker& maker, std::span<std::byte> target)
    : source(target.size()), sender(must(maker.sender())), receiver(must(maker.receiver())) {
  must(sender->connect(receiver->address()));
  must(receiver->connect(sender->address()));
  sender->watch(&maker.worker());
  receiver->watch(&maker.worker());
  at_sender_ = must(sender->register_memory({source}, Access::source));
  if (receiver->capabilities().max_write_bytes > 0) {
    at_receiver_.push_back(must(receiver->register_memory({target}, Access::target)));
    target_ = at_receiver_.back()->remote(target.data());
  }

  const std::size_t packet_bytes = receiver->capabilities().max_packet_bytes;
  packet_pool_.resize(kReceivesOnOffer * packet_bytes);
  at_receiver_.push_back(must(receiver->register_memory({packet_pool_}, Access::packets)));
  for (std::uint32_t cookie = 0; cookie < kReceivesOnOffer; ++cookie) {
    const auto buffer = std::span(packet_pool_).subspan(cookie * packet_bytes, packet_bytes);
    must(receiver->post_receive(Lane::bulk, buffer, *at_receiver_.back(), cookie));
  }
}

PathPair::~PathPair() {
  close_receiver();
  sender->watch(nullptr);
  sender->shut_down();
}

void PathPair::close_receiver() {
  if (receiver) {
    receiver->watch(nullptr);
    receiver->shut_down();
  }
  at_receiver_.clear();
  receiver.reset();
}

void PathPair::send(std::size_t bytes) {
  start({.sources = {}, .total_bytes = bytes, .target = {}});
}

void PathPair::write(std::size_t bytes, std::uint32_t tag) {
  start({Operation::Kind::write, {}, bytes, target_, tag});
}

void PathPair::start(Operation operation) {
  const detail::Source bytes{std::span(source).first(operation.total_bytes), at_sender_.get()};
  operation.sources = {&bytes, 1};
  poll_until([&] {
    if (must(sender->post(Lane::bulk, {&operation, 1})) == 1) return true;
    must(poll_sender());
    must(poll_receiver());
    return false;
  });
  ++started_;
}

Result<void> PathPair::poll_sender() {
  FRAMEWIRE_TRY(sender->poll());
  sender->next_poll(std::chrono::steady_clock::now());
  return {};
}

Result<void> PathPair::poll_receiver() {
  if (!receiver) return {};
  FRAMEWIRE_TRY(receiver->poll(*this));
  receiver->next_poll(std::chrono::steady_clock::now());
  return {};
}

Result<void> PathPair::settle() {
  Result<void> outcome;
  poll_until([&] {
    outcome = poll_sender();
    if (outcome) outcome = poll_receiver();
    return !outcome ||
           (sender->finished(Lane::bulk) == started_ && packets.size() + tags.size() >= started_);
  });
  return outcome;
}

}  // namespace framewire::test
