#include "adapters/cdi/fabric_link.hpp"
#include "adapters/fabric/offers.hpp"
#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {
namespace {

// The last version for which the SDK uses libfabric 1.9.
constexpr wire::Version kVersionForLibfabric19{2, 2, 5};

bool is_libfabric_1_9(const fabric::Library& library) {
  return library.version() < FI_VERSION(1, 10);
}

class FabricProvider final : public Provider {
 public:
  FabricProvider(std::shared_ptr<const fabric::Library> library, std::string name)
      : library_(std::move(library)), name_(std::move(name)) {}

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}, libfabric {}", name_, fabric::describe_version(library_->version()));
  }

  [[nodiscard]] wire::Version version() const override {
    return is_libfabric_1_9(*library_) ? kVersionForLibfabric19 : wire::kCurrentVersion;
  }

  [[nodiscard]] bool can_reach(wire::Version agreed) const override {
    return name_ != "efa" || agreed.implies_libfabric_1_9() == is_libfabric_1_9(*library_);
  }

  Result<Opened<PacketWriter>> open_writer(const SocketAddress& local,
                                           const wire::Gid& peer) const override {
    auto offer = find_offer(*library_, name_, local);
    FRAMEWIRE_TRY(offer);
    return open_fabric_writer(*std::move(offer), peer);
  }

  Result<Opened<PacketReader>> open_reader(const SocketAddress& local) const override {
    auto offer = find_offer(*library_, name_, local);
    FRAMEWIRE_TRY(offer);
    return open_fabric_reader(*std::move(offer));
  }

 private:
  std::shared_ptr<const fabric::Library> library_;
  std::string name_;
};

}  // namespace

Result<fabric::Info> find_offer(const fabric::Library& library, const std::string& provider,
                                const std::optional<SocketAddress>& local) {
  const bool is_efa = provider == "efa";
  const fabric::Info hints = fabric::Info::hints(library, provider);
  hints->ep_attr->type = FI_EP_RDM;
  // Without FI_LOCAL_COMM, efa keeps to the device within a host too, as it does for the SDK.
  hints->caps = FI_MSG | (is_efa ? FI_REMOTE_COMM : 0);
  // The SDK asks for FI_MSG_PREFIX and a small max_msg_size, which turn on efa's zero-copy receive.
  // That mode differs from release to release, but each can exchange plain messages with a peer
  // that is in it. Without FI_CONTEXT2 there is no offer of efa-direct, whose packets are its own.
  hints->mode = FI_CONTEXT;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR | FI_MR_PROV_KEY;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  if (is_efa) {
    // Releases after 1.15 order packets unasked. Without that, one that had found the receiver full
    // could be taken for lost while the sender's provider waits to repeat it.
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
  } else {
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

Result<std::shared_ptr<const Provider>> Provider::load(const std::string& name,
                                                       const std::string& library_path) {
  const auto library = fabric::Library::load(library_path);
  FRAMEWIRE_TRY(library);
  const auto offer = find_offer(**library, name, std::nullopt);
  FRAMEWIRE_TRY(offer);
  FRAMEWIRE_TRY(fabric::check_efa_release(*offer));
  FRAMEWIRE_TRY(fabric::check_usable(*offer));
  return std::shared_ptr<const Provider>(std::make_shared<FabricProvider>(*library, name));
}

}  // namespace framewire::detail::cdi_wire
