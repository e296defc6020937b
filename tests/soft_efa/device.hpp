// The device: its tables, and a thread that carries out requests and serves those of its peers.
#pragma once

#include <map>
#include <set>

#include "gate.hpp"
#include "objects.hpp"
#include "settings.hpp"

namespace soft_efa {

/// Each process sees one. Its lock guards all that can change, but for the gates.
class Device {
 public:
  using Lock = std::unique_lock<std::mutex>;

  Gid gid{};
  ibv_device identity{};

  std::map<std::uint32_t, QueuePair*> queue_pairs;
  std::map<std::uint32_t, Region*> regions;
  std::map<std::uint32_t, Route> routes;
  std::uint32_t last_key = 0;
  std::uint32_t first_qpn = 0;  ///< Known once the device has started.
  std::uint64_t locked_pages = 0;
  std::mt19937_64 random;
  Counters counters;
  Faults faults;

  Device();
  [[nodiscard]] Lock lock() { return Lock(mutex_); }
  Gate& gate(Call call) { return gates_.at(static_cast<std::size_t>(call)); }

  // These need the lock.
  void start();
  void wake();
  void ring_doorbell(std::vector<Request>& batch);
  /// Once either returns, the device touches the object and its memory no more.
  void forget(const QueuePair& pair, Lock& held);
  void forget(const Region& region, Lock& held);
  [[nodiscard]] std::uint32_t route_to(const ibv_pd* pd, const Gid& peer) const;
  [[nodiscard]] std::size_t unfinished_requests() const { return waiting_.size() + flying_.size(); }

 private:
  // device.cpp
  void run(Wire wire);
  void on_message(Link& link, Header header, std::string_view payload);
  [[nodiscard]] Clock::duration time_to_next_work() const;
  void complete(Completion completion, Status status);
  void publish_completions();
  [[nodiscard]] bool allows(const QueuePair& pair, const ibv_sge& piece, unsigned access) const;
  /// Lets go of the lock while it copies, so that posting and polling need not wait.
  bool copy_in(const Transfer& transfer, const QueuePair& pair, std::uint32_t key, Lock& held);

  // initiator.cpp
  void launch_due(Wire& wire);
  void launch(Wire& wire, Request request);
  [[nodiscard]] Status check(const Request& request) const;
  void take_answer(const Header& answer, pid_t target, Lock& held);
  void fail_flying(Status status, const std::function<bool(const Request&)>& is_affected);
  void fail_overdue();
  void finish(const Request& request, Status status);

  // target.cpp
  Status serve(Header& header, std::string_view payload, pid_t initiator, Lock& held);
  Status serve_send(QueuePair& pair, const Header& header, std::string_view payload);
  Status serve_write(QueuePair& pair, const Header& header, pid_t initiator, Lock& held);
  [[nodiscard]] bool has_receive(const QueuePair& pair) const;
  void complete_receive(QueuePair& pair, const Header& header, Status status);

  std::mutex mutex_;
  std::array<Gate, 3> gates_;
  int doorbell_ = -1;
  bool is_asleep_ = false;
  std::uint64_t last_id_ = 0;
  std::multimap<Clock::time_point, Request> waiting_;
  std::map<std::uint64_t, Request> flying_;  ///< By id, which is also the order of their deadlines.
  std::set<Gid> heard_from_;
  /// A completion appears after its answer has left, since it may make this process exit.
  std::vector<Completion> unpublished_;
  const QueuePair* copying_for_ = nullptr;
  std::uint32_t copying_into_key_ = 0;
  std::condition_variable copy_ended_;
};

Device& device();

}  // namespace soft_efa
