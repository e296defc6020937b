// Against cdi_test of the AWS CDI SDK, which checks patterns, user data, timestamps and configs.

#include <map>

#include "cdi/aws_command.hpp"
#include "cdi/ends.hpp"
#include "cdi/ports.hpp"
#include "soft_efa/control.hpp"
#include "support/process.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

constexpr int kPayloadsPerSecond = 10;
constexpr Duration kPeriod = Duration(1s) / kPayloadsPerSecond;
constexpr std::uint64_t kRawStream = 0xFFFF;

// These tests run twice: as they are, and on the software EFA device.
std::string fabric_provider() { return soft_efa::is_present() ? "efa" : "sockets"; }

Words split(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

// One stream, as cdi_test's options and our format both describe it.
struct Shared {
  std::uint64_t id;
  std::size_t payload_bytes;
  Format format;
  std::string options{};
};

Shared raw(std::size_t bytes) { return {kRawStream, bytes, RawFormat{bytes}}; }

Shared video(std::uint32_t width, std::uint32_t height) {
  const VideoFormat format{
      .width = width,
      .height = height,
      .rate = {60, 1},
      .color = {Primaries::bt709, Transfer::bt709, Matrix::bt709, Range::narrow}};
  return {1, format.frame_bytes(), format,
          "--id 1 --avm_video " + std::to_string(width) + " " + std::to_string(height) +
              " YCbCr422 Unused 10bit 60 1 BT709 false false SDR Narrow 1 1 0 0 0 0"};
}

Shared audio() {
  return {2, 4800 * 6, AudioFormat{.channel_order = "SMPTE2110.(ST)", .max_samples = 4800},
          "--id 2 --avm_audio ST 48kHz none"};
}

Shared ancillary() { return {3, 400, AncillaryFormat{}, "--id 3 --avm_anc"}; }

std::uint64_t user_data_of(const Shared& stream, std::uint64_t index) {
  return index << 32 | stream.id << 16 | index % 256 << 8;
}

struct Scenario {
  std::string name;
  std::string provider;
  std::vector<Shared> streams;

  friend std::ostream& operator<<(std::ostream& out, const Scenario& it) { return out << it.name; }
};

class AwsSdk : public testing::Test {
 protected:
  void SetUp() override {
    const char* const path = std::getenv("CDI_TEST");
    if (path == nullptr) GTEST_SKIP() << "CDI_TEST does not name the AWS CDI SDK's cdi_test";
    if (scenario_.provider == "sockets" && !host_name_is_loopback())
      GTEST_SKIP() << "the SDK would listen beyond loopback";
    program_ = path;
  }

  [[nodiscard]] Words command(bool sends, int port, int payloads) const {
    std::string line = "--local_ip 127.0.0.1 --conn_timeout 60 --adapter ";
    const std::map<std::string, std::string> adapters{
        {"efa", "EFA"}, {"sockets", "SOCKET_LIBFABRIC"}, {"udp", "SOCKET"}};
    line += adapters.at(scenario_.provider);
    line += sends ? " -X --tx " : " -X --rx ";
    line += scenario_.streams[0].id == kRawStream ? "RAW" : "AVM";
    // Lateness is an error to its sender, and no test of ours is timed.
    if (sends) line += " --remote_ip 127.0.0.1 --keep_alive";
    line += " --bind_ip 127.0.0.1 --buffer_type LINEAR --dest_port " + std::to_string(port) +
            " --rate " + std::to_string(kPayloadsPerSecond) + " --num_transactions " +
            std::to_string(payloads);
    for (const Shared& stream : scenario_.streams) {
      line += " -S --pattern INC --payload_size " + std::to_string(stream.payload_bytes) + " " +
              stream.options;
    }
    return aws_command(program_) + split(line);
  }

  static void await_listening(Process& sdk) {
    sdk.wait_until([&] { return bool(contains(sdk.output(), "created Rx connection")); }, "listen");
  }

  static void expect_passed(Process& sdk) {
    EXPECT_EQ(sdk.wait(), 0) << sdk.output();
    EXPECT_TRUE(contains(sdk.output(), "** Tests PASSED **"));
  }

  [[nodiscard]] std::vector<Stream> add_streams(Sender& sender) const {
    std::vector<Stream> streams;
    streams.reserve(scenario_.streams.size());
    for (const Shared& stream : scenario_.streams) {
      streams.push_back(must(sender.add_stream(
          {.name = std::to_string(stream.id),
           .format = stream.format,
           .attributes =
               stream.id == kRawStream ? Attributes{} : with_stream_id(int(stream.id))})));
    }
    return streams;
  }

  void send(Sender& sender, std::vector<Stream>& streams, unsigned first, unsigned end) const {
    must(sender.wait_connected(kPatience));
    for (unsigned index = first; index < end; ++index) {
      // Its receiver miscounts payloads that come back to back.
      const Instant send_at = std::chrono::steady_clock::now() + kPeriod;
      for (std::size_t number = 0; number < streams.size(); ++number) {
        const Shared& stream = scenario_.streams[number];
        const Metadata metadata = cdi::to_metadata({.user_data = user_data_of(stream, index)});
        send_bytes(streams[number], cdi_pattern(stream.payload_bytes, index, stream.id),
                   {.timestamp = Timestamp(1'700'000'000s + index * kPeriod),
                    .metadata = metadata.bytes(),
                    .send_at = send_at});
      }
      must(sender.flush(kPatience));
    }
  }

  void expect_arrivals(Receiver& receiver, unsigned payloads) const {
    for (unsigned index = 0; index < payloads; ++index) {
      for (const Shared& stream : scenario_.streams) {
        const auto arrival = next_of<Arrival>(receiver);
        EXPECT_TRUE(holds(arrival, cdi_pattern(stream.payload_bytes, index, stream.id))) << index;
        // The upper half counts periods, which a late sender skips.
        EXPECT_EQ(std::uint32_t(cdi::to_payload_info(arrival.metadata.bytes()).user_data),
                  std::uint32_t(user_data_of(stream, index)));
        if (stream.id == kRawStream) continue;
        EXPECT_EQ(arrival.stream->attributes.at("cdi.stream_id"), std::to_string(stream.id));
        EXPECT_EQ(to_string(arrival.stream->format), to_string(stream.format));
      }
    }
  }

  std::string program_;
  Scenario scenario_{"", fabric_provider(), {raw(100'000)}};
};

class AwsSdkMedia : public AwsSdk, public testing::WithParamInterface<Scenario> {
 protected:
  AwsSdkMedia() { scenario_ = GetParam(); }
};

TEST_P(AwsSdkMedia, ItsReceiverPassesWhatWeSend) {
  const int port = offered_port();
  Process sdk(command(false, port, 4));
  await_listening(sdk);
  Sender sender = open_cdi_sender(cdi_url(scenario_.provider, port));
  std::vector<Stream> streams = add_streams(sender);
  send(sender, streams, 0, 4);
  expect_passed(sdk);
}

TEST_P(AwsSdkMedia, WeReceiveWhatItSends) {
  Receiver receiver = open_cdi_receiver(cdi_url(scenario_.provider));
  Process sdk(command(true, port_of(receiver.listening_urls().at(0)), 4));
  expect_arrivals(receiver, 4);
  expect_passed(sdk);
}

INSTANTIATE_TEST_SUITE_P(
    , AwsSdkMedia,
    testing::Values(Scenario{"Raw1080p", fabric_provider(), {raw(5'184'000)}},
                    Scenario{"Video1080p", fabric_provider(), {video(1920, 1080)}},
                    Scenario{"Audio", fabric_provider(), {audio()}},
                    Scenario{"Ancillary", fabric_provider(), {ancillary()}},
                    Scenario{
                        "AllThree", fabric_provider(), {video(1920, 1080), audio(), ancillary()}},
                    Scenario{"RawOverUdp", "udp", {raw(50'000)}},
                    Scenario{"AllThreeOverUdp", "udp", {video(128, 72), audio(), ancillary()}}),
    [](const auto& info) { return info.param.name; });

TEST_F(AwsSdk, ItsReceiverPassesWhatWeSendAsOlderVersions) {
  for (const std::string version : {"1.0.2", "2.1.4"}) {
    const int port = offered_port();
    Process sdk(command(false, port, 2));
    await_listening(sdk);
    Sender sender = open_cdi_sender(cdi_url(fabric_provider(), port) + "&version=" + version);
    std::vector<Stream> streams = add_streams(sender);
    send(sender, streams, 0, 2);
    expect_passed(sdk);
    EXPECT_TRUE(contains(sdk.output(), "using protocol version[" + version + "]"));
  }
}

TEST_F(AwsSdk, ItsReceiverTakesOurRestartedSender) {
  const int port = offered_port();
  Process sdk(command(false, port, 6));
  await_listening(sdk);
  for (const unsigned first : {0U, 3U}) {
    Sender sender = open_cdi_sender(cdi_url(fabric_provider(), port));
    std::vector<Stream> streams = add_streams(sender);
    send(sender, streams, first, first + 3);
  }
  expect_passed(sdk);
}

TEST_F(AwsSdk, OurSenderReturnsToItsRestartedReceiver) {
  const int port = offered_port();
  Sender sender = open_cdi_sender(cdi_url(fabric_provider(), port));
  std::vector<Stream> streams = add_streams(sender);
  for (int run = 0; run < 2; ++run) {
    Process sdk(command(false, port, 3));
    send(sender, streams, 0, 3);
    expect_passed(sdk);
    await_state(sender, ConnectionState::disconnected);
  }
}

TEST_F(AwsSdk, OurReceiverTakesItsKilledAndRestartedSender) {
  Receiver receiver = open_cdi_receiver(cdi_url(fabric_provider()));
  for (int run = 0; run < 2; ++run) {
    Process sdk(command(true, port_of(receiver.listening_urls().at(0)), 0));
    expect_arrivals(receiver, 3);
    sdk.signal(SIGKILL);
    await_state(receiver, ConnectionState::disconnected);
  }
}

TEST_F(AwsSdk, ItsSenderReturnsToOurRestartedReceiver) {
  Receiver receiver = open_cdi_receiver(cdi_url(fabric_provider()));
  const std::string url = receiver.listening_urls().at(0);
  Process sdk(command(true, port_of(url), 0));
  expect_arrivals(receiver, 2);
  receiver.close();
  receiver = open_cdi_receiver(url);
  const auto arrival = next_of<Arrival>(receiver);
  const auto index = std::to_integer<std::uint64_t>(arrival.payload.bytes()[0]);
  EXPECT_TRUE(holds(arrival, cdi_pattern(100'000, index)));
  sdk.signal(SIGKILL);
  sdk.wait();
  EXPECT_FALSE(contains(sdk.output(), "failed to find existing endpoint")) << "our Reset was lost";
}

}  // namespace
}  // namespace framewire::test
