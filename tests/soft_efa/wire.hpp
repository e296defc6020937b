// The network: abstract Unix sockets between processes, one listener for each process.
#pragma once

#include <poll.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "control.hpp"
#include "dma.hpp"

namespace soft_efa {

using Gid = std::array<std::uint8_t, 16>;

/// The processes of a host share its GID, and each has its own block of queue pair numbers.
struct Place {
  Gid gid{};
  std::uint8_t block = 0;

  bool operator==(const Place&) const = default;
};

enum class Op : std::uint8_t { send, read, write };

/// Starts a request, and comes back with a status as its answer. Only a send's bytes follow it.
struct Header {
  std::uint64_t id = 0;
  Op op = Op::send;
  Status status = Status::ok;
  bool is_answer = false;
  bool is_datagram = false;
  bool is_unsolicited = false;
  Gid from{};
  std::uint32_t from_qpn = 0, to_qpn = 0, qkey = 0, rkey = 0;
  std::optional<std::uint32_t> immediate;
  std::uint64_t local_address = 0, remote_address = 0;  ///< As the initiator sees them.
  std::uint64_t bytes = 0;
  Ticket ticket;  ///< For the source of a write, or in the answer for that of a read.
};

/// Carries requests from the end that dialled, and answers back.
struct Link {
  int socket = -1;
  pid_t process = 0;
  std::optional<Place> dialled;
  bool is_readable = true;
  std::vector<char> input = std::vector<char>(1 << 18);
  std::size_t input_bytes = 0;
  std::string output;
  std::size_t written_bytes = 0;

  void put(const Header& header);
  void flush();
};

/// Belongs to the device's thread.
class Wire {
 public:
  using OnMessage = std::function<void(Link&, const Header&, std::string_view payload)>;
  using OnLoss = std::function<void(const Place&)>;

  /// Takes the host's lowest free block, so a process that restarts has its old numbers again.
  explicit Wire(const Gid& own);

  [[nodiscard]] std::uint8_t block() const { return own_.block; }
  /// Null if no process is there.
  Link* link_to(const Place& peer);
  /// Sleeps until something can move, or the eventfd `doorbell` is written to.
  void wait(int doorbell, std::chrono::nanoseconds longest);
  void receive(const OnMessage& on_message, const OnLoss& on_loss);
  void flush();

 private:
  Link* adopt(int socket, const std::optional<Place>& dialled);

  Place own_;
  int listener_ = -1;
  std::list<Link> links_;
  std::vector<pollfd> interests_;
};

}  // namespace soft_efa
