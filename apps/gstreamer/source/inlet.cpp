#include "source/inlet.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "common/absence.hpp"

namespace framewire::gst {

Result<std::shared_ptr<Inlet>> Inlet::open(Groundwork groundwork) {
  return std::make_shared<Inlet>(std::move(groundwork));
}

void Inlet::add(Inbox& inbox) {
  const std::lock_guard lock(mutex_);
  inboxes_.push_back(&inbox);
}

void Inlet::remove(Inbox& inbox) {
  const std::lock_guard lock(mutex_);
  std::erase(inboxes_, &inbox);
}

Result<std::vector<std::string>> Inlet::listen() {
  const std::lock_guard lock(receiver_mutex_);
  if (receiver_) return receiver_->listening_urls();
  const Settings& settings = groundwork_.settings;
  ReceiverOptions options{.from = {settings.url}, .connection = groundwork_.connection};
  if (!settings.redundant_url.empty()) options.from.push_back(settings.redundant_url);
  options.admit = [this](const StreamInfo& stream, StreamIntake& intake) {
    return admit(stream, intake);
  };
  options.on_event = [this](ReceiverEvent event) {
    const std::lock_guard events_lock(mutex_);
    std::visit([this](auto& kind) { on(kind); }, event);
  };
  auto receiver = Receiver::open(groundwork_.engine, std::move(options));
  FRAMEWIRE_TRY(receiver);
  return receiver_.emplace(*std::move(receiver)).listening_urls();
}

std::variant<Letter, Lull> Inlet::take(Inbox& inbox, Duration timeout) {
  std::unique_lock lock(mutex_);
  inbox.changed.wait_for(
      lock, timeout, [&] { return inbox.interrupted || inbox.ended || !inbox.letters.empty(); });
  if (inbox.interrupted) return Lull::interrupted;
  if (inbox.letters.empty()) {
    if (inbox.ended) return Lull::ended;
    return inbox.vacant ? Lull::no_stream : Lull::quiet;
  }
  Letter letter = std::move(inbox.letters.front());
  inbox.letters.pop_front();
  letter.held_up = std::any_of(inboxes_.begin(), inboxes_.end(),
                               [](const Inbox* any) { return any->is_nearly_full(); });
  return letter;
}

void Inlet::set_interrupted(Inbox& inbox, bool interrupted) {
  const std::lock_guard lock(mutex_);
  inbox.interrupted = interrupted;
  inbox.changed.notify_one();
}

bool Inlet::has_dealt() const {
  const std::lock_guard lock(mutex_);
  return has_dealt_;
}

std::string Inlet::declined() const {
  const std::lock_guard lock(mutex_);
  std::string list;
  for (const std::string& stream : declined_) list.append(list.empty() ? "" : ", ").append(stream);
  return list;
}

Status Inlet::status() const {
  const std::lock_guard lock(receiver_mutex_);
  return receiver_ ? receiver_->status() : Status();
}

bool Inlet::admit(const StreamInfo& stream, StreamIntake& intake) {
  const std::lock_guard lock(mutex_);
  offering_.insert(stream.sender);
  if (Inbox* inbox = deal(stream)) {
    intake.depth = inbox->depth = inbox->depth_for(stream.format);
    return true;
  }
  const std::string name = detail::printable(stream.name);
  // A sender may be back before its last life is known to be over, so its stream stands by.
  for (const Inbox* inbox : inboxes_) {
    if (!inbox->accepts(stream)) continue;
    intake.depth = inbox->depth_for(stream.format);
    groundwork_.warnings->add(
        fmt::format("the stream \"{}\" of {} is discarded for as long as another plays", name,
                    detail::printable(stream.sender_name)));
    return true;
  }
  constexpr std::size_t kMostListed = 8;
  std::string entry = fmt::format("\"{}\" ({})", name, detail::printable(to_string(stream.format)));
  std::erase(declined_, entry);
  if (declined_.size() == kMostListed) declined_.pop_front();
  declined_.push_back(std::move(entry));
  return false;
}

/// The inbox that plays a stream, which may be one that takes it up now.
Inbox* Inlet::deal(const StreamInfo& stream) {
  Inbox* best = nullptr;
  for (Inbox* inbox : inboxes_) {
    if (inbox->plays(stream)) {
      inbox->vacant = false;
      return inbox;
    }
    if (!inbox->is_free_for(stream)) continue;
    if (best == nullptr || inbox->claim_on(stream) > best->claim_on(stream)) best = inbox;
  }
  if (best == nullptr) return nullptr;
  best->stream = stream;
  best->vacant = false;
  best->depth = best->depth_for(stream.format);
  best->gap.reset();
  has_dealt_ = true;
  return best;
}

void Inlet::on(Arrival& arrival) {
  Inbox* inbox = deal(*arrival.stream);
  if (inbox == nullptr) return;
  inbox->letters.push_back(
      {std::move(arrival), now(), std::exchange(inbox->gap, {}), inbox->depth});
  inbox->changed.notify_one();
}

void Inlet::on(Gap& gap) {
  for (Inbox* inbox : inboxes_) {
    if (!inbox->plays(*gap.stream)) continue;
    if (inbox->gap) gap.count += inbox->gap->count;
    inbox->gap = gap;
  }
}

void Inlet::on(StreamEvent& event) {
  for (Inbox* inbox : inboxes_) {
    if (event.change == StreamChange::ended && inbox->plays(*event.stream)) vacate(*inbox, true);
  }
}

void Inlet::on(ConnectionEvent& event) {
  if (event.state == ConnectionState::connected || event.state == ConnectionState::degraded) return;
  const bool finished = event.state == ConnectionState::finished;
  // One that offered nothing, such as `framewire doctor`, ends nothing.
  const bool was_last = offering_.erase(event.peer) != 0 && offering_.empty();
  for (Inbox* inbox : inboxes_) {
    const bool is_its_own = inbox->stream && inbox->stream->sender == event.peer;
    if (is_its_own || (was_last && inbox->vacant)) vacate(*inbox, finished);
  }
}

void Inlet::vacate(Inbox& inbox, bool finished) {
  inbox.vacant = true;
  if (finished && !inbox.settings.stay) inbox.ended = true;
  inbox.changed.notify_one();
}

}  // namespace framewire::gst
