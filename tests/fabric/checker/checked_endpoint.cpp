#include "fabric/checker/checked_endpoint.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <cstring>

#include "adapters/fabric/option_numbers.hpp"

namespace framewire::test::checker {
namespace {

CheckedEndpoint& endpoint_of(fid* header) { return object_of<CheckedEndpoint, fid_ep>(header); }

std::size_t size_of(const iovec* buffers, std::size_t count) {
  std::size_t bytes = 0;
  for (const iovec& buffer : std::span(buffers, count)) bytes += buffer.iov_len;
  return bytes;
}

template <typename T>
int answer_with(void* room, T value) {
  std::memcpy(room, &value, sizeof value);
  return 0;
}

}  // namespace

CheckedEndpoint::CheckedEndpoint(Domain& domain, const fi_info& offer)
    : fid_ep{},
      domain_(domain),
      has_rma_((offer.caps & FI_RMA) != 0),
      queue_entries_(offer.tx_attr->size),
      most_send_buffers_(offer.tx_attr->iov_limit),
      target_(domain, carrier_, ledger_, (offer.mode & FI_RX_CQ_DATA) != 0) {
  uses_.emplace_back(domain);
  install_operations();
}

CheckedEndpoint::~CheckedEndpoint() {
  if (addresses_ != nullptr) addresses_->endpoint = nullptr;
}

void CheckedEndpoint::install_operations() {
  struct Tables {
    fi_ops object = table_of<fi_ops>();
    fi_ops_ep options = table_of<fi_ops_ep>();
    fi_ops_cm names = table_of<fi_ops_cm>();
    fi_ops_msg messages = table_of<fi_ops_msg>();
    fi_ops_rma writes = table_of<fi_ops_rma>();
  };
  static Tables tables = [] {
    Tables all;
    all.object.close = [](::fid* self) {
      delete &endpoint_of(self);
      return 0;
    };
    all.object.bind = [](::fid* self, ::fid* other, std::uint64_t) {
      return endpoint_of(self).bind(*other);
    };
    all.object.control = [](::fid* self, int command, void*) {
      return command == FI_ENABLE ? endpoint_of(self).enable() : -FI_ENOSYS;
    };
    all.options.getopt = [](::fid* self, int, int name, void* value, std::size_t*) {
      return endpoint_of(self).get_option(name, value);
    };
    all.options.setopt = [](::fid*, int, int, const void*, std::size_t) { return -FI_ENOSYS; };
    all.names.getname = [](::fid* self, void* name, std::size_t* size) {
      if (std::exchange(*size, sizeof(EfaAddress)) < sizeof(EfaAddress)) return -FI_ETOOSMALL;
      return answer_with(name, endpoint_of(self).carrier_.address());
    };
    all.messages.sendmsg = [](fid_ep* self, const fi_msg* message, std::uint64_t flags) {
      return endpoint_of(&self->fid).send(*message, flags);
    };
    all.messages.recvmsg = [](fid_ep* self, const fi_msg* message, std::uint64_t flags) {
      return endpoint_of(&self->fid).receive(*message, flags);
    };
    all.writes.writemsg = [](fid_ep* self, const fi_msg_rma* message, std::uint64_t flags) {
      return endpoint_of(&self->fid).write(*message, flags);
    };
    return all;
  }();
  fid = {FI_CLASS_EP, nullptr, &tables.object};
  ops = &tables.options;
  cm = &tables.names;
  msg = &tables.messages;
  rma = &tables.writes;
}

int CheckedEndpoint::bind(::fid& object) {
  if (object.fclass == FI_CLASS_AV) {
    auto& addresses = object_of<AddressVector, fid_av>(&object);
    if (addresses.endpoint != nullptr) return -FI_ENOSYS;  // As in 1.17.
    addresses.endpoint = this;
    addresses_ = &addresses;
    uses_.emplace_back(addresses);
  } else if (object.fclass == FI_CLASS_CQ) {
    auto& queue = object_of<CompletionQueue, fid_cq>(&object);
    queue.endpoint = this;
    ledger_.set_capacity(queue.entries);
    uses_.emplace_back(queue);
  } else {
    has_event_queue_ = true;
    uses_.emplace_back(object_of<EventQueue, fid_eq>(&object));
  }
  return 0;
}

int CheckedEndpoint::enable() const {
  if (!has_event_queue_) return violate(7, "an endpoint has no event queue");
  return addresses_ == nullptr ? -FI_ENOAV : 0;
}

int CheckedEndpoint::get_option(int name, void* value) const {
  using namespace detail::fabric;  // For the option numbers.
  const Device& device = domain_.device;
  switch (name) {
    case kOptionMaxMessageBytes: return answer_with(value, domain_.direct ? kMtuBytes : SIZE_MAX);
    case kOptionMaxRmaBytes:
      return answer_with(value, domain_.direct ? device.longest_write_bytes : SIZE_MAX);
    case kOptionEfaEmulatedRead: return answer_with(value, !domain_.direct && !device.reads);
    case kOptionEfaEmulatedWrite: return answer_with(value, !domain_.direct && !device.writes);
    default: return -FI_ENOPROTOOPT;
  }
}

ssize_t CheckedEndpoint::send(const fi_msg& message, std::uint64_t flags) {
  if (message.iov_count > most_send_buffers_) return violate(4, "a send has too many buffers");
  if (domain_.direct && size_of(message.msg_iov, message.iov_count) > kMtuBytes) {
    return violate(4, "a send is longer than the MTU");
  }
  return start({.kind = Fragment::Kind::send}, message, flags);
}

ssize_t CheckedEndpoint::write(const fi_msg_rma& message, std::uint64_t flags) {
  if (!has_rma_) return -FI_EOPNOTSUPP;
  const bool one_buffer_only = domain_.direct || (flags & FI_REMOTE_CQ_DATA) != 0;
  if (message.iov_count > (one_buffer_only ? 1 : most_send_buffers_) ||
      message.rma_iov_count != 1) {
    return violate(4, "a write has too many buffers");
  }
  const std::size_t bytes = size_of(message.msg_iov, message.iov_count);
  if (bytes > domain_.device.longest_write_bytes || bytes != message.rma_iov->len) {
    return violate(4, "a write is longer than the device's limit, or not as long as its target");
  }
  return start({.kind = Fragment::Kind::write,
                .address = message.rma_iov->addr,
                .key = message.rma_iov->key},
               {message.msg_iov, message.desc, message.iov_count, message.addr, message.context,
                message.data},
               flags);
}

ssize_t CheckedEndpoint::start(Fragment header, const fi_msg& message, std::uint64_t flags) {
  in_batch_ = false;  // A call that fails ends its batch.
  if (!addresses_->peer || message.addr != 0) return -FI_EINVAL;
  if ((flags & FI_COMPLETION) == 0) return violate(3, "an operation asks for no completion");
  header.has_immediate = (flags & FI_REMOTE_CQ_DATA) != 0;
  if (header.has_immediate && message.data > UINT32_MAX) {
    return violate(4, "an immediate has more than 32 bits");
  }
  // The provider's own traffic shares its queue, so it can be full at any time.
  if (ledger_.count(false) == queue_entries_ || random_() % 32 == 0) return -FI_EAGAIN;

  const std::span buffers(message.msg_iov, message.iov_count);
  const std::uint64_t access = header.kind == Fragment::Kind::write ? FI_WRITE : FI_SEND;
  if (const int status = ledger_.borrow(message.context, buffers, message.desc, access)) {
    return status;
  }
  header.to = *addresses_->peer;
  header.immediate = static_cast<std::uint32_t>(message.data);
  initiator_.start(header, buffers, message.context);
  in_batch_ = (flags & FI_MORE) != 0;
  return 0;
}

ssize_t CheckedEndpoint::receive(const fi_msg& message, std::uint64_t flags) {
  if (message.iov_count != 1) return violate(4, "a receive has too many buffers");
  if (ledger_.count(true) == queue_entries_) return -FI_EAGAIN;
  const int status = ledger_.borrow(message.context, {message.msg_iov, 1}, message.desc, FI_RECV);
  if (status == 0) target_.post(*message.msg_iov, message.context);
  in_batch_ = status == 0 && (flags & FI_MORE) != 0;
  return status;
}

ssize_t CheckedEndpoint::read(std::span<fi_cq_data_entry> room) {
  if (std::exchange(in_batch_, false)) violate(7, "a batch begun with FI_MORE was not ended");
  const Faults faults = current_faults();
  carrier_.poll([&](const Fragment& fragment, std::span<const std::byte> bytes) {
    if (fragment.kind == Fragment::Kind::answer) return initiator_.on_answer(fragment);
    target_.on_fragment(fragment, bytes, addresses_->peer == fragment.from);
  });
  target_.deliver(faults);
  initiator_.transmit(faults);
  return faults.withhold_completions ? -FI_EAGAIN : ledger_.read(room);
}

}  // namespace framewire::test::checker
