#include "cdi_api/rig.hpp"
#include "cdi_baseline_profile_02_00_api.h"
#include "framewire/framewire.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

using CdiConnection = CdiRig;

std::string patterned(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t index = 0; index < size; ++index) bytes[index] = static_cast<char>(index % 251);
  return bytes;
}

constexpr std::size_t kSmallFrameBytes = 64 * 16 * 5 / 2;

CdiAvmConfig small_video_config() {
  CdiAvmBaselineConfig baseline{};
  baseline.payload_type = kCdiAvmVideo;
  baseline.video_config.width = 64;
  baseline.video_config.height = 16;
  baseline.video_config.sampling = kCdiAvmVidYCbCr422;
  baseline.video_config.depth = kCdiAvmVidBitDepth10;
  CdiAvmConfig config{};
  EXPECT_EQ(CdiAvmMakeBaselineConfiguration(&baseline, &config, nullptr), kCdiStatusOk);
  return config;
}

class CdiEveryWire : public CdiRig, public testing::WithParamInterface<const char*> {
  void SetUp() override { start(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(Adapters, CdiEveryWire,
                         testing::Values("TCP://", "auto", "cdi?provider=sockets"));

TEST_P(CdiEveryWire, RawPayloadsOfGrowingSizeArriveWithTheirExtraData) {
  connect(kProtocolTypeRaw);
  const std::array<std::size_t, 5> sizes{1, 70'000, 9, 3'000'000, 100};
  for (const std::size_t size : sizes) ASSERT_EQ(send_raw(patterned(size), ~size), kCdiStatusOk);
  for (const std::size_t size : sizes) {
    const Received received = rx.received.next();
    const CdiCoreCbData& core = received.data.core_cb_data;
    EXPECT_TRUE(received.bytes == patterned(size)) << size;
    EXPECT_EQ(core.connection_handle, rx.handle);
    EXPECT_EQ(core.core_extra_data.payload_user_data, ~size);
    EXPECT_EQ(core.core_extra_data.origination_ptp_timestamp.seconds, 1'700'000'000U);
    EXPECT_EQ(core.core_extra_data.origination_ptp_timestamp.nanoseconds, 999'999'999U);
    const CdiCoreCbData sent = tx.sent.next();
    EXPECT_EQ(sent.status_code, kCdiStatusOk);
    EXPECT_EQ(sent.core_extra_data.payload_user_data, ~size);
  }
  EXPECT_EQ(rx.changes.next(), kCdiConnectionStatusConnected);
  EXPECT_EQ(log.size(), 0U);
}

TEST_P(CdiEveryWire, AConfigArrivesExactlyWhenAndAsItWasSent) {
  connect(kProtocolTypeAvm);
  const CdiAvmConfig own{"https://example.com/own", {0, 0xff, 7}, 3};
  const std::array<const CdiAvmConfig*, 4> configs{nullptr, &own, nullptr, &own};
  for (const CdiAvmConfig* config : configs) {
    ASSERT_EQ(send_avm(65535, config, "bytes"), kCdiStatusOk);
    const Received received = rx.received.next();
    EXPECT_EQ(received.data.avm_extra_data.stream_identifier, 65535);
    EXPECT_EQ(received.config, config ? std::optional(std::string("\0\xff\7", 3)) : std::nullopt);
  }
}

TEST_P(CdiEveryWire, PayloadsThatContradictTheirConfigStillArriveInOrder) {
  connect(kProtocolTypeAvm);
  const CdiAvmConfig config = small_video_config();
  const std::array<std::size_t, 4> sizes{kSmallFrameBytes, kSmallFrameBytes, 100, kSmallFrameBytes};
  for (const std::size_t size : sizes)
    ASSERT_EQ(send_avm(3, &config, patterned(size)), kCdiStatusOk);
  for (const std::size_t size : sizes) {
    const Received received = rx.received.next();
    EXPECT_TRUE(received.bytes == patterned(size)) << size;
    EXPECT_EQ(received.config, std::string(config.data, config.data + config.data_size));
  }
}

TEST_P(CdiEveryWire, EachEndpointsPayloadsGoToItsOwnReceiver) {
  auto config = tx_config();
  ASSERT_EQ(CdiAvmTxStreamConnectionCreate(&config, CdiEnd::on_sent, &tx.handle), kCdiStatusOk);
  const auto endpoint_to = [&](CdiEnd& end) {
    listen(end, kProtocolTypeAvm, rx_config(end));
    CdiTxConfigDataStream stream{"127.0.0.1", end.port, nullptr};
    CdiEndpointHandle endpoint = nullptr;
    EXPECT_EQ(CdiAvmTxStreamEndpointCreate(tx.handle, &stream, &endpoint), kCdiStatusOk);
    EXPECT_EQ(tx.changes.next(), kCdiConnectionStatusConnected);
    return endpoint;
  };
  auto* const first = endpoint_to(rx);
  auto* const second = endpoint_to(other_rx);
  ASSERT_EQ(send_avm(1, nullptr, "first", first), kCdiStatusOk);
  EXPECT_EQ(rx.received.next().bytes, "first");
  ASSERT_EQ(CdiAvmStreamEndpointDestroy(first), kCdiStatusOk);
  EXPECT_EQ(tx.sent.size(), 1U);
  EXPECT_EQ(send_avm(1, nullptr, "gone", first), kCdiStatusInvalidHandle);
  ASSERT_EQ(send_avm(1, nullptr, "second", second), kCdiStatusOk);
  EXPECT_EQ(other_rx.received.next().bytes, "second");
  EXPECT_EQ(rx.received.size(), 0U);
}

TEST_F(CdiConnection, SendsOnlyWhileConnectedAndReconnectsByItself) {
  dial(kProtocolTypeRaw);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(send_raw("early"), kCdiStatusNotConnected);
    listen(rx, kProtocolTypeRaw, rx_config(rx));
    ASSERT_EQ(tx.changes.next(), kCdiConnectionStatusConnected);
    ASSERT_EQ(send_raw("in time"), kCdiStatusOk);
    EXPECT_EQ(rx.received.next().bytes, "in time");
    ASSERT_EQ(CdiCoreConnectionDestroy(rx.handle), kCdiStatusOk);
    ASSERT_EQ(tx.changes.next(), kCdiConnectionStatusDisconnected);
  }
}

/// A receiver that holds its only buffer, and a transmitter with a full queue behind it.
class CdiStalled : public CdiRig {
  void SetUp() override {
    CdiRig::SetUp();
    auto config = rx_config(rx);
    config.max_simultaneous_rx_payloads_per_connection = 1;
    rx.holds_payloads = true;
    listen(rx, kProtocolTypeRaw, config);
    dial(kProtocolTypeRaw);
    tx.changes.next();
    ASSERT_EQ(send_raw("held"), kCdiStatusOk);
    held = rx.received.next().data.sgl;
    tx.sent.next();
    for (std::size_t index = 0; index < kQueued; ++index)
      ASSERT_EQ(send_raw("queued"), kCdiStatusOk);
    ASSERT_EQ(send_raw("one more"), kCdiStatusQueueFull);
  }

 protected:
  static constexpr std::size_t kQueued = CDI_MAX_SIMULTANEOUS_TX_PAYLOADS_PER_CONNECTION;
  CdiSgList held{};
};

TEST_F(CdiStalled, FreeingABufferLetsTheNextPayloadInAndWorksOnlyOnce) {
  ASSERT_EQ(CdiCoreRxFreeBuffer(&held), kCdiStatusOk);
  EXPECT_EQ(rx.received.next().bytes, "queued");
  EXPECT_EQ(CdiCoreRxFreeBuffer(&held), kCdiStatusInvalidSgl);
}

TEST_F(CdiStalled, DestroyingTheTransmitterCallsBackForEveryPayloadFirst) {
  ASSERT_EQ(CdiCoreConnectionDestroy(tx.handle), kCdiStatusOk);
  ASSERT_EQ(tx.sent.size(), kQueued);
  EXPECT_EQ(tx.sent.next().status_code, kCdiStatusShuttingDown);
  EXPECT_EQ(send_raw("late"), kCdiStatusInvalidHandle);
}

TEST_F(CdiStalled, LosingTheReceiverFailsEveryQueuedPayload) {
  ASSERT_EQ(CdiCoreConnectionDestroy(rx.handle), kCdiStatusOk);
  for (std::size_t index = 0; index < kQueued; ++index) {
    EXPECT_EQ(tx.sent.next().status_code, kCdiStatusNotConnected);
  }
  EXPECT_EQ(CdiCoreRxFreeBuffer(&held), kCdiStatusInvalidSgl);
}

TEST_F(CdiConnection, ACallbackCannotDestroyItsConnection) {
  tx.in_sent_callback = [this] {
    EXPECT_EQ(CdiCoreConnectionDestroy(tx.handle), kCdiStatusNonFatal);
  };
  connect(kProtocolTypeRaw);
  ASSERT_EQ(send_raw("bytes"), kCdiStatusOk);
  EXPECT_EQ(tx.sent.next().status_code, kCdiStatusOk);
  EXPECT_NE(log.next().find("another thread"), std::string::npos);
}

TEST_F(CdiConnection, ALinearReceiverWithADelayHoldsPayloadsAndRefusesLargeOnes) {
  auto config = rx_config(rx);
  config.rx_buffer_type = kCdiLinearBuffer;
  config.linear_buffer_size = 5;
  config.buffer_delay_ms = -1;
  listen(rx, kProtocolTypeRaw, config);
  dial(kProtocolTypeRaw);
  tx.changes.next();
  const auto start = std::chrono::steady_clock::now();
  ASSERT_EQ(send_raw("123456"), kCdiStatusOk);
  ASSERT_EQ(send_raw("12345"), kCdiStatusOk);
  EXPECT_EQ(rx.received.next().data.core_cb_data.status_code, kCdiStatusBufferOverflow);
  EXPECT_EQ(rx.received.next().bytes, "12345");
  // Less than the delay, by what the ends may misjudge each other's clocks.
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(30));
}

TEST_F(CdiConnection, AnAvmReceiverReportsRawPayloadsAsTheWrongProtocol) {
  listen(rx, kProtocolTypeAvm, rx_config(rx));
  dial(kProtocolTypeRaw);
  tx.changes.next();
  ASSERT_EQ(send_raw("bytes"), kCdiStatusOk);
  EXPECT_EQ(rx.received.next().data.core_cb_data.status_code, kCdiStatusRxWrongProtocolType);
  EXPECT_EQ(send_avm(0, nullptr, "bytes"), kCdiStatusInvalidConnectionType);
}

TEST_F(CdiConnection, StatisticsKeepTheirTotalsAndStartEachIntervalAfresh) {
  connect(kProtocolTypeRaw);
  for (const int max_latency_us : {0, 1, 60'000'000}) {
    ASSERT_EQ(send_raw(patterned(100'000), 0, max_latency_us), kCdiStatusOk);
    EXPECT_EQ(tx.sent.next().status_code, kCdiStatusOk);
    rx.received.next();
  }
  const CdiStatsConfigData each_second{1, true};
  ASSERT_EQ(CdiCoreStatsReconfigure(tx.handle, &each_second), kCdiStatusOk);
  const CdiTransferStats first = tx.stats.next();
  const CdiPayloadTimeIntervalStats& times = first.payload_time_interval_stats;
  EXPECT_TRUE(first.endpoint_stats.connected);
  EXPECT_EQ(first.payload_counter_stats.num_payloads_late, 1U);
  EXPECT_EQ(times.transfer_count, 3);
  EXPECT_EQ(times.transfer_time_min + times.transfer_time_P50 + times.transfer_time_P99,
            times.transfer_time_sum);

  ASSERT_EQ(CdiCoreNetworkAdapterDestroy(adapter), kCdiStatusOk);
  const CdiTransferStats last = tx.stats.next();
  EXPECT_EQ(last.payload_counter_stats.num_bytes_transferred, 300'000U);
  EXPECT_EQ(last.payload_time_interval_stats.transfer_count, 0);
  EXPECT_EQ(rx.stats.next().payload_counter_stats.num_payloads_transferred, 3U);
}

TEST_F(CdiConnection, WrongCallsAreRefusedWithTheirCause) {
  const auto refusal = [&](CdiRxConfigData config, CdiReturnStatus expected) {
    CdiConnectionHandle handle = rx.handle;
    EXPECT_EQ(CdiRawRxCreate(&config, CdiEnd::on_raw_received, &handle), expected);
    EXPECT_EQ(handle, nullptr);
    return log.next();
  };
  connect(kProtocolTypeRaw);
  auto config = rx_config(rx);
  EXPECT_NE(refusal(config, kCdiStatusOpenFailed).find(std::to_string(rx.port)), std::string::npos);
  config.buffer_delay_ms = 101;
  EXPECT_NE(refusal(config, kCdiStatusInvalidParameter).find("buffer_delay_ms is 101"),
            std::string::npos);
  config.dest_port = 65536;
  EXPECT_NE(refusal(config, kCdiStatusInvalidParameter).find("dest_port"), std::string::npos);
  config.adapter_handle = nullptr;
  EXPECT_NE(refusal(config, kCdiStatusInvalidHandle).find("adapter_handle"), std::string::npos);

  const CdiCoreTxPayloadConfig payload{};
  CdiSglEntry entry{&config, 4, nullptr, nullptr};
  const CdiSgList list{5, &entry, &entry, nullptr};
  EXPECT_EQ(CdiRawTxPayload(rx.handle, &payload, &list, 0), kCdiStatusWrongDirection);
  EXPECT_EQ(CdiRawTxPayload(tx.handle, &payload, &list, 0), kCdiStatusInvalidSgl);
  EXPECT_EQ(log.next(), "the list's entries hold 4 bytes, but it claims 5");
  entry.next_ptr = &entry;
  EXPECT_EQ(CdiRawTxPayload(tx.handle, &payload, &list, 0), kCdiStatusInvalidSgl);
}

TEST_F(CdiConnection, AFramewireReceiverSeesTheFormatOfTheConfig) {
  auto receiver = must(Receiver::open(must(Engine::create()),
                                      {.from = {"tcp://127.0.0.1:" + std::to_string(rx.port)}}));
  dial(kProtocolTypeAvm);
  tx.changes.next();
  const CdiAvmConfig config = small_video_config();
  ASSERT_EQ(send_avm(7, &config, patterned(kSmallFrameBytes)), kCdiStatusOk);
  ReceiverEvent event;
  do event = receiver.next(kCdiPatience).value();
  while (!std::holds_alternative<StreamEvent>(event));
  EXPECT_EQ(std::get<StreamEvent>(event).stream->name, "stream-7");
  EXPECT_EQ(std::get<VideoFormat>(std::get<StreamEvent>(event).stream->format).width, 64U);
}

}  // namespace
}  // namespace framewire::test
