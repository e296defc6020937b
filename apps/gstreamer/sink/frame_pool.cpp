#include "sink/frame_pool.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/errors.hpp"
#include "common/bus.hpp"
#include "framewire/pool.hpp"

namespace framewire::gst {
namespace {

/// As many of the library's pools as it takes.
class FrameSupply {
 public:
  explicit FrameSupply(bool shareable) : options_{.shareable = shareable} {}

  void configure(std::uint64_t buffer_bytes, std::uint32_t alignment_bytes) {
    const std::lock_guard lock(mutex_);
    options_.buffer_bytes = buffer_bytes;
    options_.alignment_bytes = std::max(alignment_bytes, PoolOptions{}.alignment_bytes);
    pools_.clear();
  }

  Result<Buffer> loan() {
    const std::lock_guard lock(mutex_);
    for (const Pool& pool : pools_) {
      if (pool.free_buffers() != 0) return pool.loan();
    }
    auto pool = Pool::create(options_);
    FRAMEWIRE_TRY(pool);
    return pools_.emplace_back(*std::move(pool)).loan();
  }

 private:
  std::mutex mutex_;
  PoolOptions options_;
  std::vector<Pool> pools_;
};

struct GstFramewirePool {
  GstBufferPool parent;
  FrameSupply* supply;
};

struct GstFramewirePoolClass {
  GstBufferPoolClass parent;
};

G_DEFINE_TYPE(GstFramewirePool, frame_pool, GST_TYPE_BUFFER_POOL)

FrameSupply*& supply_of(gpointer pool) { return static_cast<GstFramewirePool*>(pool)->supply; }

GQuark payload_key() {
  static const GQuark key = g_quark_from_static_string("framewire-payload");
  return key;
}

gboolean configure_pool(GstBufferPool* pool, GstStructure* config) {
  guint bytes = 0;
  GstAllocationParams wishes;
  gst_allocation_params_init(&wishes);
  if (!gst_buffer_pool_config_get_params(config, nullptr, &bytes, nullptr, nullptr)) return FALSE;
  gst_buffer_pool_config_get_allocator(config, nullptr, &wishes);
  supply_of(pool)->configure(bytes, static_cast<std::uint32_t>(wishes.align + 1));
  return GST_BUFFER_POOL_CLASS(frame_pool_parent_class)->set_config(pool, config);
}

GstFlowReturn allocate_frame(GstBufferPool* pool, GstBuffer** buffer,
                             GstBufferPoolAcquireParams* /*parameters*/) {
  auto loan = supply_of(pool)->loan();
  if (!loan) {
    write_log(LogLevel::error, loan.error().message());
    return GST_FLOW_ERROR;
  }
  const std::span<std::byte> bytes = loan->bytes();
  auto* payload = new Payload(*std::move(loan));
  GstMemory* memory = gst_memory_new_wrapped({}, bytes.data(), bytes.size(), 0, bytes.size(),
                                             payload, destroy<Payload>);
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), payload_key(), payload, nullptr);
  *buffer = gst_buffer_new();
  gst_buffer_append_memory(*buffer, memory);
  return GST_FLOW_OK;
}

// Only the library knows when a frame's memory is free again, so GStreamer must not reuse it.
void release_frame(GstBufferPool* pool, GstBuffer* buffer) {
  GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  GST_BUFFER_POOL_CLASS(frame_pool_parent_class)->release_buffer(pool, buffer);
}

void frame_pool_class_init(GstFramewirePoolClass* klass) {
  klass->parent.set_config = configure_pool;
  klass->parent.alloc_buffer = allocate_frame;
  klass->parent.release_buffer = release_frame;
  klass->parent.start = [](GstBufferPool*) -> gboolean { return TRUE; };  // Nothing in advance.
  G_OBJECT_CLASS(klass)->finalize = [](GObject* pool) {
    delete supply_of(pool);
    G_OBJECT_CLASS(frame_pool_parent_class)->finalize(pool);
  };
}

void frame_pool_init(GstFramewirePool* /*self*/) {}

}  // namespace

Ref<GstBufferPool> make_frame_pool(bool shareable) {
  gpointer pool = gst_object_ref_sink(g_object_new(frame_pool_get_type(), nullptr));
  supply_of(pool) = new FrameSupply(shareable);
  return Ref<GstBufferPool>(static_cast<GstBufferPool*>(pool));
}

const Payload* pooled_payload(GstMemory* memory) {
  return static_cast<Payload*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), payload_key()));
}

}  // namespace framewire::gst
