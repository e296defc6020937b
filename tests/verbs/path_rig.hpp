#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "adapters/verbs/endpoint.hpp"
#include "io/loop.hpp"

namespace framewire::detail::verbs {

class PathRig;

/// One data path, stepped the way that the core steps it: only when it asks to be, or is woken.
/// Its members belong to the loop's thread.
class RigEnd final : public Worker, ReceiveHandler {
 public:
  struct Landed {
    std::uint32_t cookie_or_tag = 0;
    std::size_t packet_bytes = 0;  ///< 0 for a write.
  };

  RigEnd(PathRig& rig, Url url);
  ~RigEnd() override;

  Result<void> open(Adapter& adapter, Direction direction, bool dialled, const std::string& local);
  void connect(std::span<const std::byte> peer_address);
  /// The memory must outlive the rig.
  const Registration& pin(std::span<std::byte> memory, Access access);
  void shut_down();

  DataPath& path() { return sender ? static_cast<DataPath&>(*sender) : *receiver; }

  std::unique_ptr<SendPath> sender;
  std::unique_ptr<ReceivePath> receiver;
  bool connected = false;
  std::optional<Error> failure;
  PerLane<std::vector<Landed>> landed;
  std::vector<std::string> log;
  Instant asked_for{};  ///< What next_poll() said last.

 private:
  Instant step(Instant now) override;
  Result<void> progress();
  void on_packet(Lane lane, std::uint32_t cookie, std::size_t bytes) override;
  void on_write(Lane lane, std::uint32_t tag) override;
  bool may_write(Lane, std::span<std::byte>) override { return false; }

  PathRig& rig_;
  Url url_;
  Logger logger_;
  std::vector<std::unique_ptr<Registration>> registrations_;
  bool running_ = false;
  bool shut_ = false;
};

/// A verbs adapter and an I/O loop, without the rest of the library.
class PathRig : Pinned {
 public:
  struct Pair {
    RigEnd& from;
    RigEnd& to;
  };

  PathRig();
  ~PathRig();

  /// `local` is the address that the control channel would have.
  Result<RigEnd*> open(const std::string& url, Direction direction, bool dialled,
                       const std::string& local = "127.0.0.1");
  /// Lets two ends connect, and returns once both have or either has failed.
  void introduce(RigEnd& one, RigEnd& other);
  /// Opens a sender and a receiver, and throws unless they connect.
  Pair connect(const std::string& sender_url, const std::string& receiver_url,
               bool sender_dials = true);

  /// Runs `task` on the loop's thread, after which every end gets a step.
  template <typename Task>
  auto run(Task task) {
    std::packaged_task<decltype(task())()> packaged(task);
    loop_->call([&] {
      packaged();
      for (const auto& end : ends_) end->wake();
    });
    return packaged.get_future().get();
  }

  /// Waits, stepping nobody, until `condition` holds on the loop's thread. Throws if it never does.
  void await(const std::function<bool()>& condition);

 private:
  friend class RigEnd;
  void check_awaited();

  std::shared_ptr<Loop> loop_;
  std::unique_ptr<Adapter> adapter_;
  std::vector<std::unique_ptr<RigEnd>> ends_;
  std::function<bool()> awaited_;
  std::promise<void> met_;
  std::thread thread_;
};

}  // namespace framewire::detail::verbs
