#pragma once

#include <rdma/fabric.h>

#include <memory>

namespace framewire::detail::fabric {

struct CloseObject {
  template <typename Object>
  void operator()(Object* object) const noexcept {
    fi_close(&object->fid);
  }
};

/// Owns a libfabric object, such as a fid_ep. It must go before whatever it was opened from or
/// bound to, since libfabric refuses to close an object that is still in use.
template <typename Object>
using Handle = std::unique_ptr<Object, CloseObject>;

}  // namespace framewire::detail::fabric
