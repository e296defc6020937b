#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "adapters/cdi/packet_link.hpp"
#include "adapters/cdi/stream_mapping.hpp"
#include "connection/send_queue.hpp"

namespace framewire::detail::cdi_wire {

/// The identifiers of the streams that chose none. They outlast connections.
using StreamNumbers = std::map<StreamId, std::uint16_t>;

/// A connection's streams: what each is called on the wire, and whose turn it is.
class StreamRoster {
 public:
  struct Entry {
    SendQueue* queue = nullptr;
    std::shared_ptr<const Revision> revision{};  ///< The one that the rest is made for.
    bool declined = false;
    Labelling labelling{};
    std::array<std::byte, wire::kMaxExtraBytes> extra_buffer{};
    wire::Bytes extra{};  ///< With the config, if there is one.
  };

  struct Turn {
    Entry* entry = nullptr;
    const Parcel* parcel = nullptr;  ///< As SendQueue::peek() gave it.
  };

  explicit StreamRoster(StreamNumbers& numbers) : numbers_(numbers) {}

  void add(SendQueue& queue);
  void remove(const SendQueue& queue);

  /// The payload to send next, if any is ready.
  std::optional<Turn> next(Instant now);

 private:
  void label_newcomers();
  void label(Entry& entry, std::shared_ptr<const Revision> revision);
  Result<std::uint16_t> identifier_for(const Entry& entry);

  StreamNumbers& numbers_;
  std::list<Entry> entries_;
  bool has_newcomers_ = false;
};

}  // namespace framewire::detail::cdi_wire
