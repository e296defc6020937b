#include "common/properties.hpp"

#include <array>
#include <utility>

#include "framewire/receiver.hpp"

namespace framewire::gst {
namespace {

using Milliseconds = std::chrono::duration<guint, std::milli>;

enum class Property : guint {
  url = 1,
  redundant_url,
  key_file,
  source_name,
  stream_name,
  depth,
  timeout,
  listening_url,
  stats,
  slow_receiver,
  latency,
  stay,
  resync,
};

constexpr auto kSetting =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY);
constexpr auto kReading = static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

constexpr gint kAutomatic = 0;
constexpr gint kWait = 1;
constexpr gint kDrop = 2;

GType slow_receiver_type() {
  static constexpr std::array<GEnumValue, 4> kValues{{
      {kAutomatic, "Drop if upstream is live, and otherwise wait", "auto"},
      {kWait, "Hold the pipeline, and lose nothing", "wait"},
      {kDrop, "Keep time, and count what the receiver missed", "drop"},
      {},
  }};
  static const GType type = g_enum_register_static("GstFramewireSlowReceiver", kValues.data());
  return type;
}

gint to_choice(std::optional<SlowReceiver> policy) {
  if (!policy) return kAutomatic;
  return policy == SlowReceiver::wait ? kWait : kDrop;
}

std::optional<SlowReceiver> to_policy(gint choice) {
  if (choice == kAutomatic) return std::nullopt;
  return choice == kWait ? SlowReceiver::wait : SlowReceiver::drop;
}

guint milliseconds_in(Duration time) {
  return std::chrono::duration_cast<Milliseconds>(time).count();
}

std::string text_in(const GValue* value) {
  const gchar* text = g_value_get_string(value);
  return text != nullptr ? text : "";
}

void put_text(GValue* value, const std::string& text) {
  g_value_set_string(value, text.empty() ? nullptr : text.c_str());
}

void install(GObjectClass* type, Property id, GParamSpec* spec) {
  g_object_class_install_property(type, static_cast<guint>(id), spec);
}

void install_text(GObjectClass* type, Property id, const char* name, const char* title,
                  const char* help, GParamFlags flags = kSetting) {
  install(type, id, g_param_spec_string(name, title, help, nullptr, flags));
}

void install_common_properties(GObjectClass* type) {
  install_text(type, Property::url, "url", "URL",
               "HOST:PORT, tcp://HOST:PORT, shm://NAME and so on. Elements of one kind with the "
               "same URL share a connection");
  install_text(type, Property::redundant_url, "redundant-url", "Redundant URL",
               "A second path to the same peer");
  install_text(type, Property::key_file, "key-file", "Key file",
               "A file from `framewire keygen`: admit only peers with this key, and encrypt");
  install(type, Property::depth,
          g_param_spec_uint("depth", "Depth",
                            "How many frames or audio buffers may be queued (0 = automatic)", 0,
                            1024, 0, kSetting));
  install(type, Property::timeout,
          g_param_spec_uint("timeout", "Timeout",
                            "Fail after this many milliseconds without a peer (0 = never)", 0,
                            G_MAXUINT, 0, kSetting));
  install_text(type, Property::listening_url, "listening-url", "Listening URL",
               "Where the element listens, with the port that the system chose for port 0",
               kReading);
  install(type, Property::stats,
          g_param_spec_boxed("stats", "Statistics", "The state and the counts of the stream",
                             GST_TYPE_STRUCTURE, kReading));
}

}  // namespace

void install_sink_properties(GObjectClass* type) {
  install_common_properties(type);
  install_text(type, Property::source_name, "source-name", "Source name",
               "What receivers follow across restarts, such as cam1 (unset = the host's name)");
  install_text(type, Property::stream_name, "stream-name", "Stream name",
               "What receivers call the stream (unset = video, audio, audio2 and so on)");
  install(type, Property::slow_receiver,
          g_param_spec_enum("slow-receiver", "Slow receiver",
                            "What to do about a receiver that is slow or absent",
                            slow_receiver_type(), kAutomatic, kSetting));
}

void install_source_properties(GObjectClass* type) {
  const Settings defaults;
  install_common_properties(type);
  install_text(type, Property::source_name, "source-name", "Source name",
               "Take streams only from senders of this name (unset = from any)");
  install_text(type, Property::stream_name, "stream-name", "Stream name",
               "The stream to take (unset = the first of a kind that downstream accepts)");
  install(type, Property::latency,
          g_param_spec_uint("latency", "Latency", "Milliseconds of jitter to allow for", 0,
                            milliseconds_in(kMaxReceiveDelay), milliseconds_in(defaults.latency),
                            kSetting));
  install(type, Property::stay,
          g_param_spec_boolean("stay", "Stay",
                               "Wait for the next sender when one finishes, instead of ending",
                               defaults.stay, kSetting));
  install(type, Property::resync,
          g_param_spec_boolean("resync", "Resynchronise",
                               "Move timestamps to the present when the sender's stray from it",
                               defaults.resync, kSetting));
}

void Properties::set(guint id, const GValue* value) {
  const std::lock_guard lock(mutex_);
  switch (static_cast<Property>(id)) {
    case Property::url: settings_.url = text_in(value); break;
    case Property::redundant_url: settings_.redundant_url = text_in(value); break;
    case Property::key_file: settings_.key_file = text_in(value); break;
    case Property::source_name: settings_.source_name = text_in(value); break;
    case Property::stream_name: settings_.stream_name = text_in(value); break;
    case Property::depth: settings_.depth = g_value_get_uint(value); break;
    case Property::timeout: settings_.timeout = Milliseconds(g_value_get_uint(value)); break;
    case Property::slow_receiver:
      settings_.slow_receiver = to_policy(g_value_get_enum(value));
      break;
    case Property::latency: settings_.latency = Milliseconds(g_value_get_uint(value)); break;
    case Property::stay: settings_.stay = g_value_get_boolean(value) != FALSE; break;
    case Property::resync: settings_.resync = g_value_get_boolean(value) != FALSE; break;
    case Property::listening_url:
    case Property::stats: break;  // GObject refuses to write these.
  }
}

void Properties::get(guint id, GValue* value) const {
  const std::lock_guard lock(mutex_);
  switch (static_cast<Property>(id)) {
    case Property::url: return put_text(value, settings_.url);
    case Property::redundant_url: return put_text(value, settings_.redundant_url);
    case Property::key_file: return put_text(value, settings_.key_file);
    case Property::source_name: return put_text(value, settings_.source_name);
    case Property::stream_name: return put_text(value, settings_.stream_name);
    case Property::depth: return g_value_set_uint(value, settings_.depth);
    case Property::timeout: return g_value_set_uint(value, milliseconds_in(settings_.timeout));
    case Property::slow_receiver:
      return g_value_set_enum(value, to_choice(settings_.slow_receiver));
    case Property::latency: return g_value_set_uint(value, milliseconds_in(settings_.latency));
    case Property::stay: return g_value_set_boolean(value, settings_.stay);
    case Property::resync: return g_value_set_boolean(value, settings_.resync);
    case Property::listening_url: return put_text(value, listening_url_);
    case Property::stats:
      return g_value_take_boxed(value, to_structure(source_ ? source_() : last_statistics_));
  }
}

Settings Properties::settings() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

void Properties::watch(std::function<Statistics()> source) {
  const std::lock_guard lock(mutex_);
  source_ = std::move(source);
}

void Properties::stop_watching() {
  const std::lock_guard lock(mutex_);
  if (source_) last_statistics_ = std::exchange(source_, nullptr)();
  listening_url_.clear();
}

void Properties::announce_listening_urls(const std::vector<std::string>& urls) {
  {
    const std::lock_guard lock(mutex_);
    if (urls.empty() || urls.front() == listening_url_) return;
    listening_url_ = urls.front();
  }
  g_object_notify(G_OBJECT(element_), "listening-url");
}

// Elements end together. Of two threads in a pipeline's deep-notify for one property, GLib drops
// the second's signal and repeats the first's.
void Properties::announce_statistics() const {
  static std::recursive_mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  g_object_notify(G_OBJECT(element_), "stats");
}

}  // namespace framewire::gst
