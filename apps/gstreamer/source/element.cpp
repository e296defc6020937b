#include "source/element.hpp"

#include <gst/base/gstpushsrc.h>

#include <algorithm>
#include <mutex>

#include "common/bus.hpp"
#include "common/properties.hpp"
#include "media/caps.hpp"
#include "source/player.hpp"

namespace framewire::gst {
namespace {

struct SourceState {
  Properties properties;
  /// Held to change `player`, and to use it on any thread but the streaming one.
  std::mutex mutex{};
  std::unique_ptr<Player> player{};  // From start to stop.
};

struct GstFramewireSrc {
  GstPushSrc parent;
  SourceState* state;
};

struct GstFramewireSrcClass {
  GstPushSrcClass parent;
};

G_DEFINE_TYPE(GstFramewireSrc, source_element, GST_TYPE_PUSH_SRC)

SourceState& source_state(gpointer source) { return *static_cast<GstFramewireSrc*>(source)->state; }

std::unique_ptr<Player> replace_player(SourceState& state, std::unique_ptr<Player> player) {
  const std::lock_guard lock(state.mutex);
  return std::exchange(state.player, std::move(player));
}

gboolean start_source(GstBaseSrc* source) {
  SourceState& state = source_state(source);
  const Settings settings = state.properties.settings();
  auto receiver = Share<SharedReceiver>::join(settings);
  if (!receiver) {
    post_error(GST_ELEMENT(source), receiver.error());
    return FALSE;
  }
  replace_player(state, std::make_unique<Player>(source, settings, *std::move(receiver)));
  state.properties.watch([&state] { return state.player->statistics(); });
  return TRUE;
}

gboolean stop_source(GstBaseSrc* source) {
  source_state(source).properties.stop_watching();
  replace_player(source_state(source), nullptr);
  return TRUE;
}

// By the time one source plays, all those of its pipeline have started.
GstStateChangeReturn change_source_state(GstElement* element, GstStateChange change) {
  SourceState& state = source_state(element);
  if (change == GST_STATE_CHANGE_PAUSED_TO_PLAYING && state.player) {
    const auto urls = state.player->listen();
    if (!urls) {
      post_error(element, urls.error());
      return GST_STATE_CHANGE_FAILURE;
    }
    state.properties.announce_listening_urls(*urls);
  }
  return GST_ELEMENT_CLASS(source_element_parent_class)->change_state(element, change);
}

gboolean interrupt_source(GstBaseSrc* source, bool interrupted) {
  SourceState& state = source_state(source);
  const std::lock_guard lock(state.mutex);
  if (state.player) state.player->set_interrupted(interrupted);
  return TRUE;
}

gboolean answer_query(GstBaseSrc* source, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) {
    return GST_BASE_SRC_CLASS(source_element_parent_class)->query(source, query);
  }
  SourceState& state = source_state(source);
  const Duration least = state.properties.settings().latency;
  const std::lock_guard lock(state.mutex);
  const auto most = state.player ? state.player->capacity() : std::nullopt;
  gst_query_set_latency(
      query, TRUE, static_cast<GstClockTime>(least.count()),
      most ? static_cast<GstClockTime>(std::max(*most, least).count()) : GST_CLOCK_TIME_NONE);
  return TRUE;
}

GstFlowReturn create_buffer(GstPushSrc* source, GstBuffer** buffer) {
  const GstFlowReturn flow = source_state(source).player->create(buffer);
  if (flow == GST_FLOW_EOS) source_state(source).properties.announce_statistics();
  return flow;
}

void source_element_class_init(GstFramewireSrcClass* klass) {
  GObjectClass* object = G_OBJECT_CLASS(klass);
  object->set_property = [](GObject* source, guint id, const GValue* value, GParamSpec*) {
    source_state(source).properties.set(id, value);
  };
  object->get_property = [](GObject* source, guint id, GValue* value, GParamSpec*) {
    source_state(source).properties.get(id, value);
  };
  object->finalize = [](GObject* source) {
    delete &source_state(source);
    G_OBJECT_CLASS(source_element_parent_class)->finalize(source);
  };
  install_source_properties(object);

  GstElementClass* element = GST_ELEMENT_CLASS(klass);
  element->change_state = change_source_state;
  gst_element_class_set_static_metadata(element, "Framewire source", "Source/Network/Video/Audio",
                                        "Receives raw video or audio from a Framewire sender",
                                        "Framewire");
  add_pad_template(element, "src", GST_PAD_SRC);

  GstBaseSrcClass* base = GST_BASE_SRC_CLASS(klass);
  base->start = start_source;
  base->stop = stop_source;
  base->query = answer_query;
  base->unlock = [](GstBaseSrc* source) { return interrupt_source(source, true); };
  base->unlock_stop = [](GstBaseSrc* source) { return interrupt_source(source, false); };
  base->negotiate = [](GstBaseSrc* source) -> gboolean {
    return source_state(source).player->negotiate();
  };
  base->decide_allocation = [](GstBaseSrc* source, GstQuery* query) -> gboolean {
    source_state(source).player->note_allocation(query);
    return TRUE;
  };
  klass->parent.create = create_buffer;
}

void source_element_init(GstFramewireSrc* self) {
  self->state = new SourceState{Properties(GST_ELEMENT(self))};
  gst_base_src_set_live(GST_BASE_SRC(self), TRUE);
  gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}

}  // namespace

GType source_type() { return source_element_get_type(); }

}  // namespace framewire::gst
