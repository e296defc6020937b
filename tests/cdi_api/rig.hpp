#pragma once

#include <gtest/gtest.h>

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "cdi/ports.hpp"
#include "cdi_avm_api.h"
#include "cdi_log_api.h"

namespace framewire::test {

inline constexpr std::chrono::seconds kCdiPatience{60};

/// What one kind of callback has been told, in order.
template <typename Item>
class Heard {
 public:
  void add(Item item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  Item next() {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, kCdiPatience, [this] { return !items_.empty(); })) {
      throw std::runtime_error("no callback came");
    }
    Item item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  std::size_t size() {
    const std::lock_guard lock(mutex_);
    return items_.size();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
};

struct Received {
  CdiAvmRxCbData data{};  ///< Of its pointers, only the list's still hold.
  std::string bytes{};
  std::optional<std::string> config{};
};

/// A connection, and all that its callbacks have heard.
struct CdiEnd {
  static CdiEnd& at(void* parameter) { return *static_cast<CdiEnd*>(parameter); }

  static void on_avm_received(const CdiAvmRxCbData* data) {
    Received received{*data, std::string(data->sgl.total_data_size, '\0')};
    CdiCoreGather(&data->sgl, 0, received.bytes.data(), data->sgl.total_data_size);
    if (const CdiAvmConfig* config = data->config_ptr) {
      received.config.emplace(config->data, config->data + config->data_size);
    }
    CdiEnd& end = at(data->core_cb_data.user_cb_param);
    if (!end.holds_payloads) {
      EXPECT_EQ(CdiCoreRxFreeBuffer(&data->sgl), kCdiStatusOk);
    }
    end.received.add(std::move(received));
  }

  static void on_raw_received(const CdiRawRxCbData* data) {
    const CdiAvmRxCbData whole{data->core_cb_data, {}, nullptr, data->sgl};
    on_avm_received(&whole);
  }

  template <typename Data>
  static void on_sent(const Data* data) {
    CdiEnd& end = at(data->core_cb_data.user_cb_param);
    if (end.in_sent_callback) end.in_sent_callback();
    end.sent.add(data->core_cb_data);
  }

  template <typename Config>
  Config config(CdiAdapterHandle adapter) {
    Config made{};
    made.adapter_handle = adapter;
    made.dest_port = port;
    made.thread_core_num = -1;
    made.connection_user_cb_param = made.stats_user_cb_param = this;
    made.connection_cb_ptr = [](const CdiCoreConnectionCbData* data) {
      EXPECT_STREQ(data->remote_ip_str, "127.0.0.1");
      at(data->connection_user_cb_param).changes.add(data->status_code);
    };
    made.stats_cb_ptr = [](const CdiCoreStatsCbData* data) {
      for (int index = 0; index < data->stats_count; ++index) {
        at(data->stats_user_cb_param).stats.add(data->transfer_stats_array[index]);
      }
    };
    return made;
  }

  int port = offered_port();
  CdiConnectionHandle handle = nullptr;
  bool holds_payloads = false;
  std::function<void()> in_sent_callback;
  Heard<CdiConnectionStatus> changes;
  Heard<Received> received;
  Heard<CdiCoreCbData> sent;
  Heard<CdiTransferStats> stats;
};

/// An initialised library, whose programs ask for EFA and are moved to TCP.
class CdiRig : public testing::Test {
 protected:
  void SetUp() override { start("tcp"); }
  void TearDown() override {
    EXPECT_EQ(CdiCoreShutdown(), kCdiStatusOk);
    ::unsetenv("FRAMEWIRE_CDI_ADAPTER");
  }

  void start(const char* choice) {
    ::setenv("FRAMEWIRE_CDI_ADAPTER", choice, 1);
    CdiLogMethodData method{kLogMethodCallback, {{nullptr, &log}}};
    method.callback_data.log_msg_cb_ptr = [](const CdiLogMessageCbData* data) {
      static_cast<Heard<std::string>*>(data->log_user_cb_param)->add(data->message_str);
    };
    const CdiCoreConfigData core{kLogError, &method, nullptr};
    CdiAdapterData data{"127.0.0.1", 0, nullptr, kCdiAdapterTypeEfa};
    ASSERT_EQ(CdiCoreInitialize(&core), kCdiStatusOk);
    ASSERT_EQ(CdiCoreNetworkAdapterInitialize(&data, &adapter), kCdiStatusOk);
  }

  CdiRxConfigData rx_config(CdiEnd& end) const {
    auto config = end.config<CdiRxConfigData>(adapter);
    config.rx_buffer_type = kCdiSgl;
    config.user_cb_param = &end;
    return config;
  }

  CdiTxConfigData tx_config() {
    auto config = tx.config<CdiTxConfigData>(adapter);
    config.dest_ip_addr_str = "127.0.0.1";
    config.dest_port = rx.port;
    return config;
  }

  static void listen(CdiEnd& end, CdiConnectionProtocolType protocol, CdiRxConfigData config) {
    ASSERT_EQ(protocol == kProtocolTypeRaw
                  ? CdiRawRxCreate(&config, CdiEnd::on_raw_received, &end.handle)
                  : CdiAvmRxCreate(&config, CdiEnd::on_avm_received, &end.handle),
              kCdiStatusOk);
  }

  void dial(CdiConnectionProtocolType protocol) {
    auto config = tx_config();
    ASSERT_EQ(protocol == kProtocolTypeRaw ? CdiRawTxCreate(&config, CdiEnd::on_sent, &tx.handle)
                                           : CdiAvmTxCreate(&config, CdiEnd::on_sent, &tx.handle),
              kCdiStatusOk);
  }

  void connect(CdiConnectionProtocolType protocol) {
    listen(rx, protocol, rx_config(rx));
    dial(protocol);
    ASSERT_EQ(tx.changes.next(), kCdiConnectionStatusConnected);
  }

  /// Calls `send` with a payload's config and its list, in two pieces, of bytes that stay valid.
  template <typename Send>
  CdiReturnStatus with_payload(const std::string& bytes, std::uint64_t user_data, Send send) {
    char* const kept = payloads.emplace_back(bytes).data();
    const int size = static_cast<int>(bytes.size());
    CdiSglEntry second{kept + size / 3, size - size / 3, nullptr, nullptr};
    CdiSglEntry first{kept, size / 3, nullptr, &second};
    return send(CdiCoreTxPayloadConfig{{{1'700'000'000, 999'999'999}, user_data}, &tx, 8},
                CdiSgList{size, &first, &second, nullptr});
  }

  CdiReturnStatus send_raw(const std::string& bytes, std::uint64_t user_data = 0,
                           int max_latency_us = 0) {
    return with_payload(bytes, user_data, [&](const auto& payload, const CdiSgList& list) {
      return CdiRawTxPayload(tx.handle, &payload, &list, max_latency_us);
    });
  }

  /// Tries again while the queue is full, as CDI programs do.
  CdiReturnStatus send_avm(std::uint16_t stream, const CdiAvmConfig* config,
                           const std::string& bytes, CdiEndpointHandle endpoint = nullptr) {
    return with_payload(bytes, 0, [&](const auto& core, const CdiSgList& list) {
      const CdiAvmTxPayloadConfig payload{core, {stream}};
      for (;; std::this_thread::yield()) {
        const auto status = endpoint != nullptr
                                ? CdiAvmEndpointTxPayload(endpoint, &payload, config, &list, 0)
                                : CdiAvmTxPayload(tx.handle, &payload, config, &list, 0);
        if (status != kCdiStatusQueueFull) return status;
      }
    });
  }

  Heard<std::string> log;
  CdiAdapterHandle adapter = nullptr;
  std::deque<std::string> payloads;
  CdiEnd rx;
  CdiEnd other_rx;
  CdiEnd tx;
};

}  // namespace framewire::test
