#pragma once

#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>

#include "fabric/checker/initiator.hpp"
#include "fabric/checker/target.hpp"

namespace framewire::test::checker {

/// Checks each call against the device's limits, and passes it to one of its halves.
class CheckedEndpoint : public fid_ep {
 public:
  CheckedEndpoint(Domain& domain, const fi_info& offer);
  ~CheckedEndpoint();

  /// Makes progress, as reading the completion queue does.
  ssize_t read(std::span<fi_cq_data_entry> room);
  ssize_t read_error(fi_cq_err_entry& entry) { return ledger_.read_error(entry); }
  [[nodiscard]] bool has_work_in_flight() const { return ledger_.count(false) > 0; }

 private:
  void install_operations();
  int bind(::fid& object);
  [[nodiscard]] int enable() const;
  int get_option(int name, void* value) const;

  ssize_t send(const fi_msg& message, std::uint64_t flags);
  ssize_t write(const fi_msg_rma& message, std::uint64_t flags);
  ssize_t start(Fragment header, const fi_msg& message, std::uint64_t flags);
  ssize_t receive(const fi_msg& message, std::uint64_t flags);

  Domain& domain_;
  std::vector<Use> uses_;
  AddressVector* addresses_ = nullptr;
  bool has_event_queue_ = false;
  bool in_batch_ = false;
  const bool has_rma_;
  const std::size_t queue_entries_;
  const std::size_t most_send_buffers_;

  std::mt19937 random_{seed()};
  Carrier carrier_;
  Ledger ledger_{domain_, random_};
  Initiator initiator_{carrier_, ledger_, random_};
  Target target_;
};

}  // namespace framewire::test::checker
