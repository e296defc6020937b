#include "adapters/verbs/libraries.hpp"

#include <string_view>
#include <utility>

#include "base/errors.hpp"

namespace framewire::detail::verbs {
namespace {

/// Binds one function after another, and keeps the first failure.
struct Binder {
  const SharedLibrary& library;
  Result<void> result{};

  template <typename Function>
  void operator()(Function*& function, const char* name) {
    if (result) result = library.bind(function, name);
  }
};

Result<void> bind_functions(Verbs& table) {
  Binder bind{table.library};
  bind(table.get_device_list, "ibv_get_device_list");
  bind(table.free_device_list, "ibv_free_device_list");
  bind(table.open_device, "ibv_open_device");
  bind(table.close_device, "ibv_close_device");
  bind(table.query_device, "ibv_query_device");
  bind(table.query_port, "ibv_query_port");
  bind(table.query_gid_table, "_ibv_query_gid_table");
  bind(table.get_async_event, "ibv_get_async_event");
  bind(table.ack_async_event, "ibv_ack_async_event");
  bind(table.alloc_pd, "ibv_alloc_pd");
  bind(table.dealloc_pd, "ibv_dealloc_pd");
  bind(table.reg_mr, "ibv_reg_mr_iova2");
  bind(table.dereg_mr, "ibv_dereg_mr");
  bind(table.create_comp_channel, "ibv_create_comp_channel");
  bind(table.destroy_comp_channel, "ibv_destroy_comp_channel");
  bind(table.create_cq, "ibv_create_cq");
  bind(table.destroy_cq, "ibv_destroy_cq");
  bind(table.get_cq_event, "ibv_get_cq_event");
  bind(table.ack_cq_events, "ibv_ack_cq_events");
  bind(table.create_qp, "ibv_create_qp");
  bind(table.modify_qp, "ibv_modify_qp");
  bind(table.destroy_qp, "ibv_destroy_qp");
  bind(table.wc_status_str, "ibv_wc_status_str");
  bind(table.event_type_str, "ibv_event_type_str");
  return bind.result;
}

Result<void> bind_functions(Cm& table) {
  Binder bind{table.library};
  bind(table.create_event_channel, "rdma_create_event_channel");
  bind(table.destroy_event_channel, "rdma_destroy_event_channel");
  bind(table.get_event, "rdma_get_cm_event");
  bind(table.ack_event, "rdma_ack_cm_event");
  bind(table.create_id, "rdma_create_id");
  bind(table.destroy_id, "rdma_destroy_id");
  bind(table.set_option, "rdma_set_option");
  bind(table.bind_addr, "rdma_bind_addr");
  bind(table.listen, "rdma_listen");
  bind(table.get_src_port, "rdma_get_src_port");
  bind(table.resolve_addr, "rdma_resolve_addr");
  bind(table.resolve_route, "rdma_resolve_route");
  bind(table.init_qp_attr, "rdma_init_qp_attr");
  bind(table.connect, "rdma_connect");
  bind(table.accept, "rdma_accept");
  bind(table.reject, "rdma_reject");
  bind(table.establish, "rdma_establish");
  return bind.result;
}

template <typename Table>
Result<const Table*> load_once(std::optional<Table>& loaded, const std::string& path,
                               std::string_view packages) {
  if (loaded) return &*loaded;
  const auto with_remedy = [&](const Error& error) {
    return fail(error.code(), "{}; install rdma-core 32 or later (on Debian: {})", error.message(),
                packages);
  };
  Result<SharedLibrary> library = SharedLibrary::open(path);
  if (!library) return with_remedy(library.error());
  Table table{*std::move(library)};
  if (const Result<void> bound = bind_functions(table); !bound) return with_remedy(bound.error());
  return &loaded.emplace(std::move(table));
}

}  // namespace

Libraries::Libraries(const LibraryPaths& paths)
    : verbs_path_(paths.libibverbs.empty() ? "libibverbs.so.1" : paths.libibverbs),
      cm_path_(paths.librdmacm.empty() ? "librdmacm.so.1" : paths.librdmacm) {}

Result<const Verbs*> Libraries::verbs() {
  const std::scoped_lock lock(mutex_);
  return load_once(verbs_, verbs_path_, "libibverbs1 and ibverbs-providers");
}

Result<const Cm*> Libraries::cm() {
  const std::scoped_lock lock(mutex_);
  return load_once(cm_, cm_path_, "librdmacm1");
}

}  // namespace framewire::detail::verbs
