#pragma once

#include <gst/gst.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "common/settings.hpp"
#include "common/statistics.hpp"

namespace framewire::gst {

void install_sink_properties(GObjectClass* type);
void install_source_properties(GObjectClass* type);

/// The values of one element's properties. Safe to call from any thread.
class Properties {
 public:
  explicit Properties(GstElement* element) : element_(element) {}

  void set(guint id, const GValue* value);
  void get(guint id, GValue* value) const;

  [[nodiscard]] Settings settings() const;

  /// From now on `stats` asks `source`, on the reader's thread.
  void watch(std::function<Statistics()> source);
  /// Keeps the last answer for `stats`. Once this returns, the source is not being called.
  void stop_watching();

  // These emit `notify`, which is what `gst-launch-1.0 -v` prints.
  void announce_listening_urls(const std::vector<std::string>& urls);
  void announce_statistics() const;

 private:
  GstElement* element_;
  mutable std::mutex mutex_;
  Settings settings_;
  std::string listening_url_;
  std::function<Statistics()> source_;
  Statistics last_statistics_;
};

}  // namespace framewire::gst
