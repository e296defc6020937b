#pragma once

#include <gst/app/app.h>
#include <gst/video/video.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "common/handles.hpp"

namespace framewire::test {

using gst::Ref;
using Sample = std::shared_ptr<GstSample>;

/// A pipeline in the test's own process, as an application has one. It starts playing at once.
class Pipeline {
 public:
  explicit Pipeline(const std::string& description) {
    gst_init(nullptr, nullptr);
    static const GstPlugin* const plugin = gst_plugin_load_file(FRAMEWIRE_PLUGIN, nullptr);
    if (plugin != nullptr) pipeline_ = gst_parse_launch(description.c_str(), nullptr);
    if (pipeline_ == nullptr) throw std::runtime_error("cannot make " + description);
    set_state(GST_STATE_PLAYING);
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    gst_element_set_state(pipeline_, GST_STATE_NULL);
    gst_object_unref(pipeline_);
  }

  [[nodiscard]] GstElement* get() const { return pipeline_; }

  /// The pipeline keeps the element.
  [[nodiscard]] GstElement* operator[](const char* name) const {
    GstElement* element = gst_bin_get_by_name(GST_BIN(pipeline_), name);
    gst_object_unref(element);
    return element;
  }

  void set_state(GstState state) const {
    if (gst_element_set_state(pipeline_, state) == GST_STATE_CHANGE_FAILURE) fail("change state");
  }

  void settle() const {
    if (gst_element_get_state(pipeline_, nullptr, nullptr, kPatience) == GST_STATE_CHANGE_ASYNC) {
      fail("reach its state");
    }
  }

  [[nodiscard]] std::string url(const char* name) const {
    gchar* text = nullptr;
    g_object_get((*this)[name], "listening-url", &text, nullptr);
    if (text == nullptr) fail("listen");
    const std::string url = Ref<gchar>(text).get();
    return url.substr(0, url.find('?'));
  }

  [[nodiscard]] guint64 count(const char* name, const char* field) const {
    GstStructure* statistics = nullptr;
    g_object_get((*this)[name], "stats", &statistics, nullptr);
    guint64 value = 0;
    const bool found = gst_structure_get_uint64(statistics, field, &value) != FALSE;
    gst_structure_free(statistics);
    if (!found) fail(std::string("count ") + field);
    return value;
  }

  /// The next sample of an appsink; nothing at the end of its stream.
  Sample pull(const char* name = "app") const {
    Sample sample = try_pull(name, kPatience);
    if (!sample && !gst_app_sink_is_eos(GST_APP_SINK((*this)[name]))) fail("give a sample");
    return sample;
  }

  Sample try_pull(const char* name, GstClockTime timeout) const {
    GstSample* sample = gst_app_sink_try_pull_sample(GST_APP_SINK((*this)[name]), timeout);
    return sample != nullptr ? Sample(sample, gst_sample_unref) : nullptr;
  }

  void wait_for_warning(std::string_view words) const {
    while (GstMessage* message = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline_), kPatience,
                                                            GST_MESSAGE_WARNING)) {
      GError* warning = nullptr;
      gst_message_parse_warning(message, &warning, nullptr);
      const bool found = std::string_view(warning->message).find(words) != std::string::npos;
      g_error_free(warning);
      gst_message_unref(message);
      if (found) return;
    }
    fail("warn \"" + std::string(words) + '"');
  }

 private:
  static constexpr GstClockTime kPatience = 60 * GST_SECOND;

  [[noreturn]] void fail(const std::string& action) const {
    std::string text = "the pipeline did not " + action;
    if (GstMessage* message = gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline_), GST_MESSAGE_ERROR)) {
      GError* error = nullptr;
      gst_message_parse_error(message, &error, nullptr);
      text.append(": ").append(error->message);
      g_error_free(error);
      gst_message_unref(message);
    }
    throw std::runtime_error(text);
  }

  GstElement* pipeline_ = nullptr;
};

inline GstBuffer* buffer_of(const Sample& sample) { return gst_sample_get_buffer(sample.get()); }

inline std::string bytes_of(const Sample& sample) {
  std::string bytes(gst_buffer_get_size(buffer_of(sample)), '\0');
  gst_buffer_extract(buffer_of(sample), 0, bytes.data(), bytes.size());
  return bytes;
}

}  // namespace framewire::test
