#include "adapters/verbs/device.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <span>
#include <utility>

#include "adapters/verbs/ipoib.hpp"

namespace framewire::detail::verbs {
namespace {

class DeviceList {
 public:
  explicit DeviceList(const Verbs& verbs)
      : list_(verbs.get_device_list(&count_), verbs.free_device_list) {}

  /// Empty also on a kernel without RDMA, where there is no list to be had.
  [[nodiscard]] std::span<ibv_device*> devices() const {
    return {list_.get(), list_ ? static_cast<std::size_t>(count_) : 0};
  }

 private:
  int count_ = 0;
  Handle<ibv_device*, void> list_;
};

Result<ibv_port_attr> query_port(const Device& device, std::uint8_t number) {
  ibv_port_attr attributes{};
  // The exported function fills in only the oldest members, so the header goes round it if it can.
  verbs_context* const extended = verbs_get_ctx_op(device.get(), query_port);
  const int status =
      extended != nullptr
          ? extended->query_port(device.get(), number, &attributes, sizeof attributes)
          : device.verbs().query_port(device.get(), number,
                                      reinterpret_cast<_compat_ibv_port_attr*>(&attributes));
  if (status == 0) return attributes;
  return system_error(fmt::format("cannot query {} port {}", device.name(), number), status);
}

Port port_from(const Device& device, std::uint8_t number, const ibv_port_attr& attributes) {
  const bool ethernet = attributes.link_layer == IBV_LINK_LAYER_ETHERNET;
  const bool linked = attributes.state == IBV_PORT_INIT || attributes.state == IBV_PORT_ARMED;
  const PortState inactive = linked && !ethernet ? PortState::unmanaged : PortState::down;
  return {.device = std::string(device.name()),
          .number = number,
          .state = attributes.state == IBV_PORT_ACTIVE ? PortState::active : inactive,
          .mtu_bytes = 128U << attributes.active_mtu,
          .max_message_bytes = attributes.max_msg_sz,
          .lid = attributes.lid,
          .needs_global_route = ethernet || (attributes.flags & IBV_QPF_GRH_REQUIRED) != 0};
}

GidEntry entry_from(const ibv_gid_entry& raw) {
  GidEntry entry{.index = static_cast<std::uint8_t>(raw.gid_index), .gid = {}};
  std::memcpy(entry.gid.bytes.data(), raw.gid.raw, entry.gid.bytes.size());
  if (raw.gid_type != IBV_GID_TYPE_IB) {
    entry.fabric = raw.gid_type == IBV_GID_TYPE_ROCE_V1 ? Fabric::roce_v1 : Fabric::roce_v2;
    entry.addresses.push_back({entry.gid, raw.ndev_ifindex});
    return entry;
  }
  entry.fabric = Fabric::infiniband;
  if (ifaddrs* first = nullptr; ::getifaddrs(&first) == 0) {
    const Handle<ifaddrs, void> interfaces(first, ::freeifaddrs);
    entry.addresses = ipoib_addresses(interfaces.get(), entry.gid);
  }
  return entry;
}

Result<void> add_gids(const Device& device, std::size_t table_length, std::vector<Port>& ports) {
  std::vector<ibv_gid_entry> table(std::max<std::size_t>(table_length, 1));
  const ssize_t count = device.verbs().query_gid_table(device.get(), table.data(), table.size(), 0,
                                                       sizeof(ibv_gid_entry));
  if (count < 0) {
    return system_error(fmt::format("cannot read the GIDs of {}", device.name()),
                        static_cast<int>(-count));
  }
  for (const ibv_gid_entry& raw : std::span(table).first(static_cast<std::size_t>(count))) {
    // A queue pair names its GID in one byte.
    if (raw.gid_index > std::numeric_limits<std::uint8_t>::max()) continue;
    ports.at(raw.port_num - 1).gids.push_back(entry_from(raw));
  }
  return {};
}

bool is_about_port(ibv_event_type type) {
  return type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_PORT_ERR ||
         type == IBV_EVENT_LID_CHANGE || type == IBV_EVENT_PKEY_CHANGE ||
         type == IBV_EVENT_SM_CHANGE || type == IBV_EVENT_CLIENT_REREGISTER ||
         type == IBV_EVENT_GID_CHANGE;
}

}  // namespace

Result<std::vector<std::string>> Device::names(const Verbs& verbs) {
  const DeviceList list(verbs);
  std::vector<std::string> names;
  for (const ibv_device* device : list.devices()) {
    if (device->transport_type == IBV_TRANSPORT_IB) names.emplace_back(device->name);
  }
  std::sort(names.begin(), names.end());
  if (!names.empty()) return names;
  if (!list.devices().empty()) {
    return fail(Errc::unavailable,
                "the RDMA device {} is neither RoCE nor InfiniBand; use efa:// for EFA, and tcp:// "
                "for iWARP",
                list.devices().front()->name);
  }
  return fail(Errc::unavailable,
              "this host has no RDMA device; load the card's driver and ib_uverbs, install its "
              "provider (on Debian: ibverbs-providers), and give a container /dev/infiniband");
}

Result<Device> Device::open(const Verbs& verbs, const std::string& name) {
  const DeviceList list(verbs);
  const auto found = std::find_if(list.devices().begin(), list.devices().end(),
                                  [&](const ibv_device* each) { return each->name == name; });
  if (found == list.devices().end()) {
    return fail(Errc::unavailable, "the RDMA device {} has gone", name);
  }
  Device device(verbs, {verbs.open_device(*found), verbs.close_device});
  if (!device.context_) {
    const int number = errno;
    return system_error(
        fmt::format("cannot open {} (it takes read and write access to /dev/infiniband/{})", name,
                    (*found)->dev_name),
        number);
  }
  if (const int status = verbs.query_device(device.get(), &device.limits_); status != 0) {
    return system_error(fmt::format("cannot query {}", name), status);
  }
  FRAMEWIRE_TRY(make_non_blocking(device.event_descriptor()));
  return device;
}

Device::Device(const Verbs& verbs, Handle<ibv_context> context) noexcept
    : verbs_(&verbs), context_(std::move(context)) {}

Result<std::vector<Port>> Device::ports() const {
  std::vector<Port> ports;
  std::size_t gid_table_length = 0;
  while (ports.size() < limits_.phys_port_cnt) {
    const auto number = static_cast<std::uint8_t>(ports.size() + 1);
    const Result<ibv_port_attr> attributes = query_port(*this, number);
    if (!attributes) return attributes.error();
    ports.push_back(port_from(*this, number, *attributes));
    gid_table_length += static_cast<std::size_t>(attributes->gid_tbl_len);
  }
  FRAMEWIRE_TRY(add_gids(*this, gid_table_length, ports));
  return ports;
}

std::optional<DeviceEvent> Device::next_event() {
  ibv_async_event raw{};
  if (verbs_->get_async_event(get(), &raw) != 0) return std::nullopt;
  DeviceEvent event{.type = raw.event_type};
  if (is_about_port(event.type)) event.port = static_cast<std::uint8_t>(raw.element.port_num);
  verbs_->ack_async_event(&raw);
  return event;
}

}  // namespace framewire::detail::verbs
