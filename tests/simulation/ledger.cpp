#include "simulation/ledger.hpp"

#include <algorithm>
#include <stdexcept>

#include "support/test_payloads.hpp"

namespace framewire::simulation {

void expect(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error(std::string("it does not hold that ") + promise);
}

std::uint64_t Ledger::seed_of(const std::string& name, std::uint64_t sequence) {
  return std::hash<std::string>()(name) + sequence;
}

bool Ledger::is_intact(const Slice& slice) {
  const PlaneLayout luma = std::get<VideoFormat>(slice.stream->format).layout().planes[0];
  return test::matches(slice.payload.bytes().first(slice.lines * luma.stride_bytes),
                       seed_of(slice.stream->name, slice.sequence));
}

void Ledger::on_added(StreamId id, const std::string& name, SlowReceiver policy) {
  names_[id] = name;
  accounts_[name].policy = policy;
}

void Ledger::on_sent(StreamId id, std::uint64_t sequence, const Format& format,
                     std::uint64_t bytes) {
  std::vector<Entry>& payloads = accounts_[names_[id]].payloads;
  expect(sequence == payloads.size(), "sequence numbers count up");
  payloads.push_back({format, bytes});
  ++open_payloads_;
}

void Ledger::on_abandoned(StreamId id, std::uint64_t sequence) {
  accounts_[names_[id]].payloads.at(sequence).abandoned = true;
}

void Ledger::on_removed(StreamId id) { accounts_[names_[id]].end_is_heard = steady_; }

void Ledger::on_fault() {
  steady_ = false;
  for (auto& [name, account] : accounts_) account.end_is_heard = false;
}

void Ledger::on_new_sender() {
  for (const auto& [id, name] : std::exchange(names_, {})) accounts_[name].closed_early = true;
  sender_state_ = ConnectionState::connecting;
  closing_ = false;
  open_payloads_ = 0;
}

void Ledger::on_new_receiver() {
  views_.clear();
  receiver_states_.clear();
}

std::size_t Ledger::senders_connected() const {
  return std::count_if(receiver_states_.begin(), receiver_states_.end(), [](const auto& peer) {
    return peer.second == ConnectionState::connected || peer.second == ConnectionState::degraded;
  });
}

void Ledger::on_event(const SenderEvent& event) {
  if (const auto* completion = std::get_if<Completion>(&event)) return on_completion(*completion);
  const auto* const change = std::get_if<ConnectionEvent>(&event);
  expect(change != nullptr, "no stream is declined");
  expect(std::exchange(sender_state_, change->state) != change->state, "a state never repeats");
}

void Ledger::on_completion(const Completion& completion) {
  Account& account = accounts_[names_.at(completion.stream)];
  Entry& entry = account.payloads.at(completion.sequence);
  expect(!std::exchange(entry.outcome, completion.outcome), "a payload completes once");
  --open_payloads_;
  if (completion.outcome == Outcome::delivered || completion.outcome == Outcome::late) {
    return expect(entry.arrived, "a delivered payload has arrived");
  }
  if (completion.outcome == Outcome::dropped)
    expect(!entry.arrived, "a dropped payload has not arrived");
  expect(account.policy == SlowReceiver::drop || entry.abandoned || closing_,
         "a stream that waits loses nothing");
}

void Ledger::on_event(const ReceiverEvent& event) {
  if (const auto* arrival = std::get_if<Arrival>(&event)) return on_arrival(*arrival);
  if (const auto* gap = std::get_if<Gap>(&event)) return on_gap(*gap);
  if (const auto* change = std::get_if<StreamEvent>(&event)) return on_stream_event(*change);
  if (const auto* slice = std::get_if<Slice>(&event)) {
    return expect(is_intact(*slice), "a slice's lines have landed");
  }
  const auto& change = std::get<ConnectionEvent>(event);
  expect(std::exchange(receiver_states_[change.peer], change.state) != change.state,
         "a state never repeats");
}

void Ledger::on_arrival(const Arrival& arrival) {
  const StreamInfo& stream = *arrival.stream;
  advance(stream, arrival.sequence, 1);
  Entry& entry = accounts_.at(stream.name).payloads.at(arrival.sequence);
  expect(!entry.abandoned, "an abandoned frame does not arrive");
  expect(entry.outcome != Outcome::dropped, "a dropped payload does not arrive");
  expect(stream.format == entry.format && views_[stream.name].format == entry.format,
         "a payload has the format that it was sent in, announced before it");
  expect(arrival.payload.size_bytes() == entry.bytes &&
             test::matches(arrival.payload, seed_of(stream.name, arrival.sequence)),
         "a payload is whole and correct");
  entry.arrived = true;
  ++arrivals_;
}

void Ledger::on_gap(const Gap& gap) {
  advance(*gap.stream, gap.first_sequence, gap.count);
  const Account& account = accounts_.at(gap.stream->name);
  expect(gap.count > 0 && gap.first_sequence + gap.count <= account.payloads.size(),
         "a gap names payloads that were sent");
  for (const Entry& entry : std::span(account.payloads).subspan(gap.first_sequence, gap.count)) {
    expect(account.policy == SlowReceiver::drop || entry.abandoned || entry.arrived ||
               account.closed_early || closing_,
           "a stream that waits has no gaps");
  }
}

void Ledger::on_stream_event(const StreamEvent& event) {
  const bool is_new = !views_.contains(event.stream->name);
  expect(is_new == (event.change == StreamChange::added), "a stream is added once, and first");
  View& view = views_[event.stream->name];
  expect(!view.ended, "nothing follows a stream's end");
  view.format = event.stream->format;
  view.ended = event.change == StreamChange::ended;
  const Account& account = accounts_.at(event.stream->name);
  if (view.ended && account.end_is_heard && view.next) {
    expect(*view.next == account.payloads.size(), "a gap names a stream's last lost payloads");
  }
}

void Ledger::advance(const StreamInfo& stream, std::uint64_t first, std::uint64_t count) {
  expect(views_.contains(stream.name) && !views_[stream.name].ended, "a stream is open");
  std::optional<std::uint64_t>& next = views_[stream.name].next;
  expect(next.value_or(first) == first, "payloads come in order, or a gap names them");
  next = first + count;
}

}  // namespace framewire::simulation
