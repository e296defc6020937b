#include <algorithm>

#include "base/text.hpp"
#include "end.hpp"
#include "failure.hpp"
#include "framewire/receiver.hpp"
#include "stream_check.hpp"

namespace framewire::cdi_test {
namespace {

class ReceivingEnd final : public End {
 public:
  explicit ReceivingEnd(const Setting& setting) : setting_(setting), plan_(setting.connection) {}

  Result<void> open() override {
    auto receiver = Receiver::open(
        setting_.engine,
        {.from = {setting_.url_of({plan_.bind_ip, plan_.place.port})},
         .connection = {.name = plan_.name, .silence_timeout = kSilenceTimeout},
         .intake = {.delivery = plan_.scatter_gather ? Delivery::list : Delivery::contiguous},
         .delay = plan_.rx_delay});
    FRAMEWIRE_TRY(receiver);
    receiver_ = *std::move(receiver);
    // Only now, so that a port in use does not cost the last run's recordings.
    for (const StreamPlan& stream : plan_.streams) {
      auto check = StreamCheck::open(setting_, stream);
      FRAMEWIRE_TRY(check);
      checks_.push_back(*std::move(check));
    }
    return {};
  }

  void run(Tally& tally) override {
    for (const std::string& url : receiver_->listening_urls()) {
      setting_.log.write(Severity::info, "listening at {}", url);
    }
    if (const auto received = receive_all(tally); !received)
      tally.fatal(received.error().message());
    receiver_->close();
    for (StreamCheck& check : checks_) {
      if (const auto finished = check.finish(); !finished) tally.fatal(finished.error().message());
    }
  }

 private:
  Result<void> receive_all(Tally& tally) {
    const std::uint64_t expected = plan_.payloads * checks_.size();
    Instant last_company = Instant::clock::now();
    while ((expected == 0 || tally.settled() < expected) && !tally.has_failed() &&
           setting_.signal == 0) {
      const auto event = receiver_->next(kLongestSleep);
      const Instant now = Instant::clock::now();
      if (tally.connected_peers() != 0) last_company = now;
      if (event) FRAMEWIRE_TRY(on_event(*event, now, tally));
      tally.print_row_if_due(now);
      if (event || now - last_company < setting_.test.connect_timeout) continue;
      return fail(Errc::timed_out, "no sender came within the --conn_timeout of {}",
                  detail::describe_duration(setting_.test.connect_timeout));
    }
    return {};
  }

  Result<void> on_event(const ReceiverEvent& event, Instant now, Tally& tally) {
    if (const auto* arrival = std::get_if<Arrival>(&event)) {
      tally.count_payload(now - arrival->sent_at, arrival->late_by > Duration{});
      const auto check = check_for(*arrival->stream);
      FRAMEWIRE_TRY(check);
      FRAMEWIRE_TRY((*check)->check(*arrival, tally));
    } else if (const auto* gap = std::get_if<Gap>(&event)) {
      on_gap(*gap, tally);
    } else if (const auto* change = std::get_if<ConnectionEvent>(&event)) {
      tally.on_connection(*change);
      if (change->state == ConnectionState::connected) expect_restart(change->peer);
    }
    count_losses(tally);
    return {};
  }

  void expect_restart(PeerId sender) {
    for (StreamCheck& check : checks_) check.expect_restart();
    if (std::exchange(last_sender_, sender) != sender) turn_ = 0;
  }

  void on_gap(const Gap& gap, Tally& tally) {
    tally.payload_error(fmt::format("{} payloads of {} were lost: {}", gap.count, gap.stream->name,
                                    to_string(gap.reason)));
    reported_lost_ += gap.count;
    turn_ += gap.count;
  }

  /// The library and the payloads that follow may both tell of one loss.
  void count_losses(Tally& tally) {
    std::uint64_t missing = 0;
    for (const StreamCheck& check : checks_) missing += check.missing();
    const std::uint64_t lost = std::max(missing, reported_lost_);
    tally.count_dropped(lost - std::exchange(counted_lost_, lost));
  }

  /// RAW payloads name no stream, and go to each in turn.
  Result<StreamCheck*> check_for(const StreamInfo& stream) {
    const auto id = stream.attributes.find(cdi::kStreamIdAttribute);
    const bool is_avm = id != stream.attributes.end();
    if (is_avm != plan_.avm) {
      return fail(Errc::malformed, "the payloads are {}, unlike --rx", is_avm ? "AVM" : "RAW");
    }
    if (!is_avm) return &checks_[turn_++ % checks_.size()];
    const auto number = detail::parse_unsigned(id->second);
    for (StreamCheck& check : checks_) {
      if (check.plan().id == number) return &check;
    }
    return fail(Errc::malformed, "a payload came for stream {:.20}, which no --id names",
                id->second);
  }

  const Setting& setting_;
  const ConnectionPlan& plan_;
  std::optional<Receiver> receiver_;
  std::vector<StreamCheck> checks_;
  std::optional<PeerId> last_sender_;
  std::uint64_t turn_ = 0;
  std::uint64_t reported_lost_ = 0;
  std::uint64_t counted_lost_ = 0;
};

}  // namespace

std::unique_ptr<End> make_receiving_end(const Setting& setting) {
  return std::make_unique<ReceivingEnd>(setting);
}

}  // namespace framewire::cdi_test
