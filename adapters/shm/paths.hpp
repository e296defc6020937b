#pragma once

#include <memory>

#include "adapter/data_path.hpp"
#include "adapters/shm/mappings.hpp"
#include "adapters/shm/meeting.hpp"

namespace framewire::detail::shm {

inline constexpr Capabilities kCapabilities{.max_write_bytes = 0,
                                            .max_packet_bytes = 65536,
                                            .window = 64,
                                            .max_packet_sources = 64,
                                            .by_reference = true};

std::unique_ptr<SendPath> make_send_path(Worker& worker, Users users);
std::unique_ptr<ReceivePath> make_receive_path(Worker& worker, std::unique_ptr<Door> door,
                                               Mappings mappings);

}  // namespace framewire::detail::shm
