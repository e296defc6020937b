#include <poll.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "content.hpp"
#include "end.hpp"
#include "failure.hpp"
#include "framewire/clock.hpp"
#include "framewire/frame_time.hpp"
#include "framewire/sender.hpp"
#include "stamps.hpp"

namespace framewire::cdi_test {
namespace {

/// With --buffer_type SGL, a payload that is longer than these starts with them, as cdi_test's do.
constexpr std::array<std::size_t, 4> kFragmentBytes{72, 2048, 8, 2040};
constexpr std::size_t kFragmentedBytes = 4168;
constexpr std::size_t kBuffersFilledAhead = 4;

/// The profile's format if the payloads fit it, so that any receiver knows them for what they are.
Format format_on_the_wire(const StreamPlan& plan, Format described, Rational rate) {
  if (std::holds_alternative<AncillaryFormat>(described)) {
    return AncillaryFormat{rate, plan.payload_bytes};
  }
  if (auto* audio = std::get_if<AudioFormat>(&described)) {
    audio->max_samples =
        static_cast<std::uint32_t>(plan.payload_bytes / audio->sample_frame_bytes());
  }
  const bool fits =
      !plan.riff && validate(described) && check_payload_size(described, plan.payload_bytes);
  return fits ? described : RawFormat{plan.payload_bytes};
}

Result<std::uint64_t> send_in_fragments(Stream& stream, const std::shared_ptr<Buffer>& buffer,
                                        const SendOptions& options) {
  std::array<Segment, kFragmentBytes.size() + 1> segments;
  segments.back() = buffer->bytes();
  for (std::size_t index = 0; index < kFragmentBytes.size(); ++index) {
    segments[index] = segments.back().first(kFragmentBytes[index]);
    segments.back() = segments.back().subspan(kFragmentBytes[index]);
  }
  return stream.send(segments, buffer, options);
}

class SendingEnd final : public End {
 public:
  explicit SendingEnd(const Setting& setting)
      : setting_(setting),
        plan_(setting.connection),
        period_(frame_offset(plan_.rate, 1)),
        deadline_(
            plan_.tx_timeout.value_or(std::chrono::floor<std::chrono::microseconds>(period_))) {}

  Result<void> open() override {
    for (const StreamPlan& stream : plan_.streams) FRAMEWIRE_TRY(add_source(stream));
    return {};
  }

  void run(Tally& tally) override {
    tally_ = &tally;
    if (const auto sent = send_all(); !sent) tally.fatal(sent.error().message());
    for (auto& [place, sender] : senders_) sender.close();
    take_events();
  }

 private:
  /// One -S. Those of a RAW connection take turns on its one stream.
  struct Source {
    const StreamPlan& plan;
    std::unique_ptr<Content> content;
    std::shared_ptr<Stream> stream;
    StreamClock clock;
    std::uint64_t last_offset_ns = 0;
  };

  Result<Sender*> sender_to(const Place& place) {
    if (const auto found = senders_.find(place); found != senders_.end()) return &found->second;
    auto sender = Sender::open(
        setting_.engine, {.to = {setting_.url_of(place)},
                          .connection = {.name = plan_.name, .silence_timeout = kSilenceTimeout},
                          .completion_events = true});
    FRAMEWIRE_TRY(sender);
    wakers_.push_back({sender->event_descriptor(), POLLIN, 0});
    return &senders_.emplace(place, *std::move(sender)).first->second;
  }

  [[nodiscard]] StreamOptions options_of(const StreamPlan& stream, const Format& described) const {
    if (!plan_.avm) {
      RawFormat format;
      for (const StreamPlan& each : plan_.streams) {
        format.max_bytes = std::max(format.max_bytes, each.payload_bytes);
      }
      return {.name = "raw", .format = format};
    }
    return {.name = fmt::format("stream-{}", *stream.id),
            .format = format_on_the_wire(stream, described, plan_.rate),
            .attributes = {{std::string(cdi::kStreamIdAttribute), std::to_string(*stream.id)},
                           {std::string(cdi::kUriAttribute), stream.config->uri},
                           {std::string(cdi::kConfigAttribute), stream.config->data}}};
  }

  Result<void> add_source(const StreamPlan& plan) {
    auto content = Content::open(plan);
    FRAMEWIRE_TRY(content);
    const Format described = plan.config ? cdi::to_baseline(*plan.config)->format : Format{};
    auto stream = plan_.avm || sources_.empty() ? nullptr : sources_.front().stream;
    if (!stream) {
      const auto sender = sender_to(plan.destination);
      FRAMEWIRE_TRY(sender);
      auto added = (*sender)->add_stream(options_of(plan, described));
      FRAMEWIRE_TRY(added);
      stream = std::make_shared<Stream>(*std::move(added));
    }
    if (plan.config && setting_.test.log.configs) {
      setting_.log.write(Severity::info, "stream {}: config {}", *plan.id, plan.config->data);
    }
    const StreamClock clock(plan_.rate, described, setting_.test.stamp_rule);
    sources_.push_back({plan, *std::move(content), stream, clock});
    return {};
  }

  [[nodiscard]] bool must_stop() const { return tally_->has_failed() || setting_.signal != 0; }

  Result<void> send_all() {
    FRAMEWIRE_TRY(wait_for_receivers());
    for (Source& source : sources_) FRAMEWIRE_TRY(fill_ahead(source));
    auto pacer = Pacer::create({.rate = plan_.rate, .max_lag = period_});
    FRAMEWIRE_TRY(pacer);
    for (; (plan_.payloads == 0 || index_ < plan_.payloads) && !must_stop(); ++index_) {
      begin_period(pacer->next());
      for (Source& source : sources_) FRAMEWIRE_TRY(send_next(source));
    }
    return persist("take the last payloads", [&] { return tally_->settled() >= sent_; });
  }

  Result<void> wait_for_receivers() {
    setting_.log.write(Severity::info, "waiting up to {} for a receiver",
                       detail::describe_duration(setting_.test.connect_timeout));
    return persist("connect", [&] { return tally_->connected_peers() == senders_.size(); });
  }

  /// Touching a frame's pages for the first time can take longer than a period.
  Result<void> fill_ahead(Source& source) {
    std::array<Buffer, kBuffersFilledAhead> buffers;
    for (Buffer& buffer : buffers) {
      auto loaned = source.stream->loan();
      if (!loaned) break;
      buffer = *std::move(loaned);
      FRAMEWIRE_TRY(source.content->write(0, buffer.bytes(), false));
    }
    return {};
  }

  void begin_period(const Tick& tick) {
    if (index_ == 0) {
      first_timestamp_ = tick.timestamp;
    } else {
      period_number_ += 1 + static_cast<std::uint64_t>(std::max<std::int64_t>(tick.skipped, 0));
    }
    if (tick.skipped > 0) {
      tally_->payload_error(fmt::format("payload {} is {} periods behind", index_, tick.skipped));
    }
    do {
      serve_until(tick.due);
    } while (Instant::clock::now() < tick.due && !must_stop());
  }

  Result<void> send_next(Source& source) {
    auto buffer = source.stream->loan();
    FRAMEWIRE_TRY(persist_while_full(buffer, [&] { return source.stream->loan(); }));
    if (must_stop()) return {};
    const bool is_reused = !buffer->is_fresh() && (plan_.avm || sources_.size() == 1);
    const auto bytes = source.content->write(index_, buffer->bytes(), is_reused);
    FRAMEWIRE_TRY(bytes);
    if (!buffer->resize(*bytes)) return fail(Errc::limit_exceeded, "a payload outgrew its buffer");

    const Metadata metadata = metadata_of(source.plan);
    SendOptions options{.timestamp = next_timestamp(source, *bytes),
                        .deadline = deadline_,
                        .metadata = metadata.bytes()};
    std::shared_ptr<Buffer> fragmented;
    if (plan_.scatter_gather && *bytes > kFragmentedBytes) {
      fragmented = std::make_shared<Buffer>(std::move(*buffer));
    }
    const auto send = [&] {
      options.context =
          static_cast<std::uint64_t>(Instant::clock::now().time_since_epoch().count());
      return fragmented ? send_in_fragments(*source.stream, fragmented, options)
                        : source.stream->send(std::move(*buffer), options);
    };
    auto sent = send();
    FRAMEWIRE_TRY(persist_while_full(sent, send));
    if (sent) ++sent_;
    return {};
  }

  [[nodiscard]] Metadata metadata_of(const StreamPlan& stream) const {
    const UserData user_data{static_cast<std::uint8_t>(plan_.position),
                             static_cast<std::uint8_t>(index_), stream.wire_id(),
                             static_cast<std::uint32_t>(period_number_)};
    return cdi::to_metadata({user_data.pack(), !stream.has_config_at(index_)});
  }

  Timestamp next_timestamp(Source& source, std::uint64_t bytes) {
    const std::uint64_t offset_ns = source.clock.next_offset_ns(period_number_, bytes);
    const std::uint64_t step_ns = offset_ns - std::exchange(source.last_offset_ns, offset_ns);
    if (setting_.test.log.timestamps) {
      setting_.log.write(Severity::info, "payload {}: timestamp step {} ns", index_, step_ns);
    }
    return first_timestamp_ + Duration(offset_ns);
  }

  /// Repeats `attempt` for as long as its result says that a queue or a pool is full.
  template <typename T, typename Attempt>
  Result<void> persist_while_full(Result<T>& result, Attempt attempt) {
    const auto is_full = [&] { return !result && result.error().code() == Errc::full; };
    FRAMEWIRE_TRY(persist("take a payload", [&] {
      if (is_full()) result = attempt();
      return !is_full();
    }));
    if (!result && !is_full()) return result.error();
    return {};
  }

  /// Serves events until `is_done`, or the test has to stop, for up to --conn_timeout.
  template <typename Condition>
  Result<void> persist(std::string_view what, Condition is_done) {
    const Instant began = Instant::clock::now();
    while (!must_stop() && !is_done()) {
      const Instant now = Instant::clock::now();
      if (now - began > setting_.test.connect_timeout) {
        return fail(Errc::timed_out, "the receiver did not {} within the --conn_timeout of {}{}",
                    what, detail::describe_duration(setting_.test.connect_timeout), problems());
      }
      // A buffer can come back without an event, so a wait is short while payloads flow.
      const bool is_flowing = tally_->connected_peers() != 0;
      serve_until(now + (is_flowing ? std::chrono::milliseconds(1) : kLongestSleep));
    }
    return {};
  }

  [[nodiscard]] std::string problems() const {
    std::string text;
    for (const auto& [place, sender] : senders_) {
      for (const PeerStatus& peer : sender.status().peers) {
        for (const PathStatus& path : peer.paths) {
          if (!path.problem.empty()) text += fmt::format("; {}: {}", path.url, path.problem);
        }
      }
    }
    return text;
  }

  /// Sleeps until then at most, and takes the events that have come.
  void serve_until(Instant until) {
    const Duration sleep = std::clamp(until - Instant::clock::now(), Duration{}, kLongestSleep);
    const timespec timeout{0, sleep.count()};
    ::ppoll(wakers_.data(), wakers_.size(), &timeout, nullptr);
    take_events();
    tally_->print_row_if_due(Instant::clock::now());
  }

  void take_events() {
    for (auto& [place, sender] : senders_) {
      while (auto event = sender.next()) {
        if (const auto* completion = std::get_if<Completion>(&*event)) {
          on_completion(*completion);
        } else if (const auto* declined = std::get_if<StreamDeclined>(&*event)) {
          tally_->fatal("the receiver declined a stream: " + declined->reason);
        } else if (auto* change = std::get_if<ConnectionEvent>(&*event)) {
          // Each sender numbers its own peers, and has one.
          change->peer = PeerId(sender.event_descriptor());
          tally_->on_connection(*change);
        }
      }
    }
  }

  void on_completion(const Completion& completion) {
    const bool has_left = completion.outcome == Outcome::unconfirmed;
    if (completion.outcome == Outcome::dropped ||
        (has_left && !setting_.test.transport->is_cdi())) {
      tally_->count_dropped(1);
      if (must_stop()) return;
      return tally_->payload_error(
          fmt::format("payload {} was lost: {}", completion.sequence,
                      has_left ? to_string(completion.outcome) : to_string(completion.reason)));
    }
    const Duration latency = has_left
                                 ? Instant::clock::now() - Instant(Duration(completion.context))
                                 : completion.latency;
    tally_->count_payload(latency, latency > deadline_);
    if (latency <= deadline_) return;
    tally_->payload_error(fmt::format("payload {} took {} us, past the --tx_timeout of {} us",
                                      completion.sequence, latency.count() / 1000,
                                      deadline_.count() / 1000));
  }

  const Setting& setting_;
  const ConnectionPlan& plan_;
  Duration period_;
  Duration deadline_;
  Tally* tally_ = nullptr;
  std::map<Place, Sender> senders_;
  std::vector<pollfd> wakers_;
  std::vector<Source> sources_;

  Timestamp first_timestamp_{};
  std::uint64_t index_ = 0;
  std::uint64_t period_number_ = 0;
  std::uint64_t sent_ = 0;
};

}  // namespace

std::unique_ptr<End> make_sending_end(const Setting& setting) {
  return std::make_unique<SendingEnd>(setting);
}

}  // namespace framewire::cdi_test
