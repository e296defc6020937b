#include "control.hpp"

#include <cstdio>

#include "device.hpp"

namespace soft_efa {
namespace {

class DeviceControl final : public Control {
 public:
  [[nodiscard]] Generation generation() const override { return settings().generation; }

  [[nodiscard]] Counters counters() const override {
    const auto held = device().lock();
    Counters now = device().counters;
    now.queue_pairs = device().queue_pairs.size();
    now.unfinished_requests = device().unfinished_requests();
    return now;
  }

  void set_faults(const Faults& faults) override {
    const auto held = device().lock();
    device().faults = faults;
    device().wake();
  }

  void close_gate(Call call) override { device().gate(call).set_closed(true); }
  void open_gate(Call call) override { device().gate(call).set_closed(false); }
  void let_through(Call call) override { device().gate(call).let_through(); }
  bool wait_until_held(Call call, std::chrono::nanoseconds patience) override {
    return device().gate(call).wait_until_held(patience);
  }

  void reset() override {
    set_faults({});
    for (const Call call :
         {Call::register_memory, Call::create_queue_pair, Call::destroy_queue_pair}) {
      open_gate(call);
    }
  }
};

[[gnu::destructor]] void print_counters() {
  if (!settings().prints_counters) return;
  const Counters all = DeviceControl().counters();
  if (all.most_registered_bytes == 0) return;  // A shell, say, that never used the device.
  std::fprintf(stderr,
               "soft-efa: sends=%lu writes=%lu reads=%lu sent_bytes=%lu written_bytes=%lu "
               "read_bytes=%lu completion_events=%lu most_registered_bytes=%lu\n",
               all.sends, all.writes, all.reads, all.sent_bytes, all.written_bytes, all.read_bytes,
               all.completion_events, all.most_registered_bytes);
}

}  // namespace

extern "C" Control* soft_efa_control() {
  static DeviceControl only;
  return &only;
}

}  // namespace soft_efa
