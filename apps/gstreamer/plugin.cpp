#include <gst/gst.h>

#include "sink/element.hpp"
#include "source/element.hpp"

namespace {

gboolean register_elements(GstPlugin* plugin) {
  using namespace framewire::gst;
  return gst_element_register(plugin, "framewiresink", GST_RANK_NONE, sink_type()) &&
         gst_element_register(plugin, "framewiresrc", GST_RANK_NONE, source_type());
}

}  // namespace

#define PACKAGE "framewire"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, framewire,
                  "Uncompressed video and audio between programs and hosts", register_elements,
                  FRAMEWIRE_RELEASE, GST_LICENSE_UNKNOWN, "Framewire", "Unknown package origin")
