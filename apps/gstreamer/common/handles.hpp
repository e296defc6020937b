#pragma once

#include <gst/gst.h>

#include <memory>

namespace framewire::gst {

struct Unref {
  void operator()(GstBuffer* buffer) const noexcept { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const noexcept { gst_caps_unref(caps); }
  void operator()(GstQuery* query) const noexcept { gst_query_unref(query); }
  void operator()(GstBufferPool* pool) const noexcept { gst_object_unref(pool); }
  void operator()(GstClock* clock) const noexcept { gst_object_unref(clock); }
  void operator()(GstObject* object) const noexcept { gst_object_unref(object); }
  void operator()(gchar* text) const noexcept { g_free(text); }
};

/// One reference to something of GStreamer's.
template <typename T>
using Ref = std::unique_ptr<T, Unref>;

/// A GDestroyNotify for what `new` made.
template <typename T>
void destroy(gpointer object) {
  delete static_cast<T*>(object);
}

}  // namespace framewire::gst
