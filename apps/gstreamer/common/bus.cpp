#include "common/bus.hpp"

namespace framewire::gst {
namespace {

void post(GstElement* element, GstMessageType type, GQuark domain, gint code,
          std::string_view text) {
  gst_element_message_full(element, type, domain, code, g_strndup(text.data(), text.size()),
                           nullptr, __FILE__, GST_FUNCTION, __LINE__);
}

GstResourceError resource_error(Errc code) {
  switch (code) {
    case Errc::invalid_argument:
    case Errc::limit_exceeded: return GST_RESOURCE_ERROR_SETTINGS;
    case Errc::unavailable: return GST_RESOURCE_ERROR_OPEN_READ_WRITE;
    case Errc::refused: return GST_RESOURCE_ERROR_NOT_AUTHORIZED;
    case Errc::timed_out:
    case Errc::disconnected: return GST_RESOURCE_ERROR_NOT_FOUND;
    default: return GST_RESOURCE_ERROR_FAILED;
  }
}

GstDebugLevel debug_level(LogLevel level) {
  if (level == LogLevel::debug) return GST_LEVEL_DEBUG;
  return level == LogLevel::info ? GST_LEVEL_INFO : GST_LEVEL_WARNING;
}

}  // namespace

GstFlowReturn post_error(GstElement* element, const Error& error) {
  if (error.code() == Errc::unsupported || error.code() == Errc::malformed) {
    post(element, GST_MESSAGE_ERROR, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, error.message());
  } else {
    post(element, GST_MESSAGE_ERROR, GST_RESOURCE_ERROR, resource_error(error.code()),
         error.message());
  }
  return GST_FLOW_ERROR;
}

void post_warning(GstElement* element, std::string_view text) {
  post(element, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, text);
}

void write_log(LogLevel level, std::string_view text) {
  static GstDebugCategory* const category = [] {
    GstDebugCategory* made = nullptr;
    GST_DEBUG_CATEGORY_INIT(made, "framewire", 0, "Framewire's connections");
    return made;
  }();
  GST_CAT_LEVEL_LOG(category, debug_level(level), nullptr, "%.*s", static_cast<int>(text.size()),
                    text.data());
}

}  // namespace framewire::gst
