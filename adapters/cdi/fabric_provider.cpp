#include "adapters/cdi/fabric_link.hpp"
#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {
namespace {

// The sockets provider takes one message from its socket for each read, so a few buffers are
// enough, and stay in the cache.
constexpr PacketShape kSocketsShape{
    .send_bytes = 8961, .receive_bytes = 8961, .receives = 8, .is_on_tcp = true};

// The last version for which the SDK uses libfabric 1.9.
constexpr wire::Version kVersionForLibfabric19{2, 2, 5};

bool is_libfabric_1_9(const fabric::Library& library) {
  return library.version() < FI_VERSION(1, 10);
}

class FabricProvider final : public Provider {
 public:
  FabricProvider(std::shared_ptr<const fabric::Library> library, std::string name,
                 PacketShape shape)
      : library_(std::move(library)), name_(std::move(name)), shape_(shape) {}

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}, libfabric {}", name_, fabric::describe_version(library_->version()));
  }

  [[nodiscard]] wire::Version version() const override {
    return is_libfabric_1_9(*library_) ? kVersionForLibfabric19 : wire::kCurrentVersion;
  }

  [[nodiscard]] std::size_t probe_bytes() const override {
    return wire::kProbePacketBytes - shape_.prefix_bytes;
  }

  Result<Opened<PacketWriter>> open_writer(const SocketAddress& local,
                                           const wire::Gid& peer) const override {
    auto offer = offer_at(local);
    FRAMEWIRE_TRY(offer);
    return open_fabric_writer(*std::move(offer), shape_, peer);
  }

  Result<Opened<PacketReader>> open_reader(const SocketAddress& local) const override {
    auto offer = offer_at(local);
    FRAMEWIRE_TRY(offer);
    return open_fabric_reader(*std::move(offer), shape_);
  }

 private:
  Result<fabric::Info> offer_at(const SocketAddress& local) const {
    auto offer = find_offer(*library_, name_, local);
    if (offer && offer->is_efa()) {
      // These turn on the zero-copy receive mode, which changes the provider's own packets.
      (*offer)->tx_attr->msg_order = 0;
      (*offer)->rx_attr->msg_order = 0;
      (*offer)->ep_attr->max_msg_size = shape_.receive_bytes - shape_.prefix_bytes;
    }
    return offer;
  }

  std::shared_ptr<const fabric::Library> library_;
  std::string name_;
  PacketShape shape_;
};

}  // namespace

Result<fabric::Info> find_offer(const fabric::Library& library, const std::string& provider,
                                const std::optional<SocketAddress>& local) {
  const bool is_efa = provider == "efa";
  const fabric::Info hints = fabric::Info::hints(library, provider);
  hints->ep_attr->type = FI_EP_RDM;
  hints->caps = FI_MSG;
  hints->mode = is_efa && !is_libfabric_1_9(library) ? FI_MSG_PREFIX : FI_CONTEXT;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR | FI_MR_PROV_KEY;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  if (!is_efa) {
    // Left to itself, the provider spins a thread, and queues without limit what is not read.
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->addr_format = FI_SOCKADDR_IN;
  }

  auto offers = is_efa || !local ? hints.find() : hints.find(local->host().c_str(), "0", FI_SOURCE);
  FRAMEWIRE_TRY(offers);
  if (!offers->empty()) return std::move(offers->front());
  return fail(Errc::unavailable, "libfabric {} finds no {}; both ends can use provider={} instead",
              fabric::describe_version(library.version()),
              is_efa ? "EFA device" : "sockets provider", is_efa ? "sockets" : "udp");
}

PacketShape efa_shape(std::size_t mtu_bytes, std::size_t prefix_bytes, std::size_t queue_entries) {
  constexpr std::size_t kHeadersOfLibfabric19Bytes = 64;
  constexpr std::size_t kMostReceives = 2048;
  return {.prefix_bytes = prefix_bytes,
          .send_bytes = mtu_bytes - std::max(2 * prefix_bytes, kHeadersOfLibfabric19Bytes),
          .receive_bytes = mtu_bytes,
          .receives = std::min(queue_entries - 1, kMostReceives),
          .needs_registration = true};
}

Result<std::shared_ptr<const Provider>> Provider::load(const std::string& name,
                                                       const std::string& library_path) {
  const auto library = fabric::Library::load(library_path);
  FRAMEWIRE_TRY(library);
  const auto offer = find_offer(**library, name, std::nullopt);
  FRAMEWIRE_TRY(offer);

  PacketShape shape = kSocketsShape;
  if (offer->is_efa()) {
    const std::size_t prefix_bytes = (*offer)->ep_attr->msg_prefix_size;
    if (offer->mtu_bytes() <= 2 * wire::kMaxHeaderBytes + 2 * prefix_bytes) {
      return fail(Errc::unsupported, "{} reports an MTU of {} bytes, too small for AWS CDI",
                  offer->domain(), offer->mtu_bytes());
    }
    shape = efa_shape(offer->mtu_bytes(), prefix_bytes, (*offer)->rx_attr->size);
  }
  return std::shared_ptr<const Provider>(std::make_shared<FabricProvider>(*library, name, shape));
}

}  // namespace framewire::detail::cdi_wire
