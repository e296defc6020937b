#include "adapters/cdi/stream_roster.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {
namespace {

// The express lane first, then the oldest. RAW payloads are told apart only by their order.
std::pair<bool, Instant> rank_of(const StreamRoster::Turn& turn) {
  const bool may_overtake =
      turn.entry->labelling.is_avm && turn.entry->queue->traits().lane == Lane::express;
  return {!may_overtake, turn.parcel->sent_at};
}

}  // namespace

void StreamRoster::add(SendQueue& queue) {
  entries_.push_back({.queue = &queue});
  has_newcomers_ = true;
}

void StreamRoster::remove(const SendQueue& queue) {
  entries_.remove_if([&](const Entry& entry) { return entry.queue == &queue; });
  numbers_.erase(queue.traits().id);
}

std::optional<StreamRoster::Turn> StreamRoster::next(Instant now) {
  if (std::exchange(has_newcomers_, false)) label_newcomers();
  std::optional<Turn> best;
  for (Entry& entry : entries_) {
    const Parcel* parcel = entry.queue->peek(now);
    while (parcel != nullptr && parcel->revision != entry.revision) {
      label(entry, parcel->revision);
      parcel = entry.queue->peek(now);
    }
    // CDI has no slices, so a sliced frame goes when it is whole.
    if (parcel == nullptr || parcel->lines || entry.declined) continue;
    const Turn turn{&entry, parcel};
    if (!best || rank_of(turn) < rank_of(*best)) best = turn;
  }
  return best;
}

void StreamRoster::label_newcomers() {
  // Streams that ended while there was no connection were never removed.
  std::erase_if(numbers_, [this](const auto& number) {
    return std::none_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
      return entry.queue->traits().id == number.first;
    });
  });
  // Those that chose an identifier go first, so that the others are numbered around them.
  for (const bool has_chosen : {true, false}) {
    for (Entry& entry : entries_) {
      if (entry.revision) continue;
      auto revision = entry.queue->revision();
      if (revision->attributes.contains(cdi::kStreamIdAttribute) != has_chosen) continue;
      label(entry, std::move(revision));
    }
  }
}

void StreamRoster::label(Entry& entry, std::shared_ptr<const Revision> revision) {
  entry.revision = std::move(revision);
  auto labelling = labelling_of(entry.revision->format, entry.revision->attributes);
  if (labelling) entry.labelling = *labelling;
  const Result<std::uint16_t> id = labelling ? identifier_for(entry) : labelling.error();
  entry.declined = !id;
  if (!id) return entry.queue->decline(entry.revision->number, std::string(id.error().message()));

  wire::AvmExtra extra{.stream_id = *id};
  if (const auto& config = entry.labelling.config) extra.config = {config->uri, config->data};
  entry.extra = entry.labelling.is_avm ? encode(extra, entry.extra_buffer) : wire::Bytes();
}

Result<std::uint16_t> StreamRoster::identifier_for(const Entry& entry) {
  std::set<std::uint16_t> taken;
  for (const Entry& other : entries_) {
    if (&other == &entry || !other.revision || other.declined) continue;
    if (other.labelling.is_avm != entry.labelling.is_avm) {
      return fail(Errc::unsupported,
                  "an AWS CDI connection is either RAW or AVM, and '{}' has made this one {}: give "
                  "every stream of plain bytes the attribute {}",
                  other.queue->traits().name, other.labelling.is_avm ? "AVM" : "RAW",
                  cdi::kStreamIdAttribute);
    }
    if (other.labelling.stream_id) taken.insert(*other.labelling.stream_id);
  }
  if (!entry.labelling.is_avm) return std::uint16_t{0};

  const StreamId stream = entry.queue->traits().id;
  const std::optional<std::uint16_t> chosen = entry.labelling.stream_id;
  if (chosen) numbers_.erase(stream);
  if (numbers_.contains(stream)) return numbers_[stream];
  for (const auto& [other, number] : numbers_) {
    if (number == chosen) {
      return fail(Errc::invalid_argument,
                  "AWS CDI's stream identifier {} went to a stream that chose none: give every "
                  "stream the attribute {}",
                  number, cdi::kStreamIdAttribute);
    }
    taken.insert(number);
  }
  if (chosen) return *chosen;
  if (taken.size() > UINT16_MAX) return fail(Errc::limit_exceeded, "no stream identifier is left");
  std::uint16_t lowest = 0;
  while (taken.contains(lowest)) ++lowest;
  return numbers_[stream] = lowest;
}

}  // namespace framewire::detail::cdi_wire
