// Steers and reads the software EFA device, for a test whose process runs under soft-efa.
#pragma once

#include <dlfcn.h>

#include <chrono>
#include <cstdint>
#include <stdexcept>

namespace soft_efa {

/// The device's own codes, as in the kernel driver's efa_io_defs.h. They reach libfabric as a
/// completion's vendor error.
enum class Status : std::uint8_t {
  ok = 0,
  flushed = 1,
  internal_error = 2,
  unsupported_operation = 3,
  bad_address_handle = 4,
  bad_local_key = 5,
  too_long = 6,
  bad_remote_key = 7,
  aborted_by_peer = 8,
  no_such_queue_pair = 9,
  not_ready = 10,
  too_long_for_peer = 11,
  unexpected_status = 12,
  peer_fell_silent = 13,
  unknown_to_peer = 14,
  peer_never_answered = 15,
  feature_mismatch = 18,
};

/// Each can do all that those before it can. With the last, a write's immediate takes no receive.
enum class Generation { send, read, write, unsolicited };

struct Counters {
  // Requests whose doorbell this process has rung. The device's own retries do not count.
  std::uint64_t sends = 0, writes = 0, reads = 0;
  std::uint64_t sent_bytes = 0, written_bytes = 0, read_bytes = 0;
  std::uint64_t unfinished_requests = 0;  ///< Rung, and not yet answered or failed.
  std::uint64_t not_ready_answers = 0;    ///< Each time that a peer had no receive posted.
  std::uint64_t completion_events = 0;
  std::uint64_t queue_pairs = 0;  ///< That exist now.
  std::uint64_t registered_bytes = 0, most_registered_bytes = 0;
};

/// What is wrong with this process's device, at all of its queue pairs.
struct Faults {
  Status request_error = Status::ok;  ///< Sends, writes and reads fail with it, and do not leave.
  Status receive_error = Status::ok;  ///< Receives complete with it.
  /// Data still moves. The completions appear, in order, once this is false again.
  bool withholds_completions = false;
  /// Requests stay in the device, as if in a slow network, and leave once this is false again.
  bool delays_requests = false;
  /// All that needs a receive is told that none is posted, as by the device of a frozen process.
  bool has_no_receives = false;
  /// Registrations fail beyond RLIMIT_MEMLOCK in all, as they do without CAP_IPC_LOCK.
  bool limits_locked_memory = false;
};

/// The calls that are slow on hardware.
enum class Call { register_memory, create_queue_pair, destroy_queue_pair };

/// Any thread may call any of these.
class Control {
 public:
  [[nodiscard]] virtual Generation generation() const = 0;
  [[nodiscard]] virtual Counters counters() const = 0;
  virtual void set_faults(const Faults& faults) = 0;

  /// Threads that make the call wait in it, holding no lock of the device, until the gate opens.
  virtual void close_gate(Call call) = 0;
  virtual void open_gate(Call call) = 0;
  /// Those that wait now go on, and the gate stays closed.
  virtual void let_through(Call call) = 0;
  /// False if no thread has come to wait at the gate in time.
  [[nodiscard]] virtual bool wait_until_held(Call call, std::chrono::nanoseconds patience) = 0;

  /// Ends every fault, and opens every gate.
  virtual void reset() = 0;

 protected:
  ~Control() = default;
};

/// The device is looked up, since a program that linked it could use no other RDMA device.
inline bool is_present() { return dlsym(RTLD_DEFAULT, "soft_efa_control") != nullptr; }

inline Control& control() {
  if (!is_present()) throw std::runtime_error("this test must be run under soft-efa");
  return *reinterpret_cast<Control* (*)()>(dlsym(RTLD_DEFAULT, "soft_efa_control"))();
}

}  // namespace soft_efa
