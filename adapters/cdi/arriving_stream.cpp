#include "adapters/cdi/arriving_stream.hpp"

#include <utility>

#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {

void ArrivingStream::set_config(const wire::ConfigView& config) {
  if (config_ && config == wire::ConfigView{config_->uri, config_->data}) return;
  config_ = {std::string(config.uri), std::string(config.data)};
  has_new_config_ = true;
}

Result<BlockRef> ArrivingStream::make_room(std::uint32_t payload_bytes) {
  // Twice at most: if room to spare is past a limit, the payload's own size may not be.
  while (needs_offer(payload_bytes)) {
    FRAMEWIRE_TRY(offer(payload_bytes));
    admit();
  }
  admit();
  if (pool_) return pool_->loan();
  return Error::fixed(refusal_.value_or(Errc::full), "the stream has no pool");
}

void ArrivingStream::admit() {
  if (pool_ || refusal_) return;
  const Result<Slots> slots = input_->admit(0);
  if (slots) {
    pool_ = slots->pool;
    pool_->on_return([&worker = common_.worker] { worker.wake(); });
  } else if (slots.error().code() != Errc::full) {
    refusal_ = slots.error().code();
  }
}

bool ArrivingStream::needs_offer(std::uint32_t payload_bytes) const {
  if (!input_ || has_new_config_) return true;
  // One payload past a limit does not cost the stream its smaller ones.
  if (refusal_ == Errc::limit_exceeded && payload_bytes < offered_for_bytes_) return true;
  // Nor does one that contradicts its config cost the stream its format.
  if (config_ && std::holds_alternative<RawFormat>(format_) &&
      !std::holds_alternative<RawFormat>(
          description_of(id_, config_, payload_bytes, payload_bytes).format)) {
    return true;
  }
  return !check_payload_size(format_, payload_bytes);
}

Result<void> ArrivingStream::offer(std::uint32_t payload_bytes) {
  // Payloads that have outgrown one pool will probably grow further.
  const bool has_grown = pool_ && !has_new_config_ && payload_bytes > max_payload_bytes(format_);
  const std::uint64_t room_bytes =
      std::uint64_t{payload_bytes} + (has_grown ? payload_bytes / 2 : 0);
  Description description = description_of(id_, config_, payload_bytes, room_bytes);

  // To the application a stream never changes its kind.
  if (description.format.index() != format_.index()) end();
  if (!input_) number_ = common_.next_number++;
  auto input = common_.sender.open({.stream = number_,
                                    .revision = revision_++,
                                    .first_sequence = sequence_,
                                    .name = name_,
                                    .format = description.format,
                                    .attributes = std::move(description.attributes)});
  FRAMEWIRE_TRY(input);
  drop_pool();
  input_ = *std::move(input);
  format_ = std::move(description.format);
  offered_for_bytes_ = room_bytes;
  has_new_config_ = false;
  refusal_.reset();
  return {};
}

void ArrivingStream::deliver(Arrival arrival, std::uint64_t copied_bytes) {
  arrival.sequence = sequence_++;
  input_->count_copy(copied_bytes);
  input_->deliver(std::move(arrival), skipped_);
}

void ArrivingStream::lose(DropReason reason, std::uint32_t count) {
  sequence_ += count;
  // Without a pool the gap is reported along with the next payload, or the end.
  skipped_ = reason;
  if (pool_) input_->lose(sequence_ - 1, reason, reason);
}

void ArrivingStream::drop_pool() {
  if (pool_) std::exchange(pool_, nullptr)->on_return(nullptr);
}

void ArrivingStream::end() {
  drop_pool();
  if (input_) std::exchange(input_, nullptr)->end(sequence_, skipped_);
  sequence_ = 0;
}

}  // namespace framewire::detail::cdi_wire
