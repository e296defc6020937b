#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/process.hpp"
#include "support/streaming.hpp"

// What holds on every adapter. To join, link framewire_conformance and write
//
//   INSTANTIATE_TEST_SUITE_P(Tcp, Conformance, testing::Values(AdapterUnderTest{...}), name_of);

namespace framewire::test {

/// What every native adapter has, and another product's protocol may lack.
enum class Feature : std::uint8_t {
  confirmation,
  labels,
  any_format,
  empty_payloads,
  modes,
  slices,
  grants,
  replies,
  continuity,
  roles,
  second_path,
  examination,
};

/// Completes "this kind of connection lacks ...".
std::string_view describe(Feature feature);

/// Skips the test on a kind of connection that lacks this Feature.
#define FRAMEWIRE_NEEDS(feature) \
  if (!has(Feature::feature))    \
  GTEST_SKIP() << "this kind of connection lacks " << describe(Feature::feature)

struct AdapterUnderTest {
  std::string name{};  ///< For the tests' names: letters, digits and underscores.
  /// A URL to listen at that is free: port 0, or a new name each time.
  std::function<std::string()> listen_url{};
  /// The URL that dials one that is being listened at, if it is not the same.
  std::function<std::string(std::string)> dial_url{};
  /// Why the tests cannot run here; empty if they can.
  std::function<std::string()> why_skipped{};
  LibraryPaths libraries{};
  ConnectionOptions connection = patient_connection();
  std::set<Feature> lacks{};

  /// A payload in a pool's buffer crosses without a copy by the library.
  bool zero_copy = true;
  /// So does one in the application's registered memory, and into its own.
  bool zero_copy_user_memory = true;
  /// An idle connection costs a core, as it does with some libfabric providers.
  bool spins = false;
  /// Loading its library starts threads or opens descriptors that stay for the process's life.
  bool library_lingers = false;
};

inline constexpr const char* kTestKey =
    "framewire-key-1 f00dfacef00dfacef00dfacef00dfacef00dfacef00dfacef00dfacef00dface";

/// The same adapter with its payloads encrypted, which takes one copy.
inline AdapterUnderTest with_key(AdapterUnderTest adapter) {
  adapter.name += "_encrypted";
  adapter.connection.key = must(Key::parse(kTestKey));
  adapter.zero_copy = false;
  return adapter;
}

inline std::string name_of(const testing::TestParamInfo<AdapterUnderTest>& adapter) {
  return adapter.param.name;
}

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
inline void PrintTo(const AdapterUnderTest& adapter, std::ostream* out) { *out << adapter.name; }

/// Another process, as peer.cpp describes.
std::unique_ptr<Process> start_peer(const AdapterUnderTest& adapter, const std::string& role,
                                    const std::string& url);

/// A receiver, and a sender that is connected to it.
struct Pair {
  Receiver receiver;
  Sender sender;
};

class Conformance : public testing::TestWithParam<AdapterUnderTest> {
 protected:
  /// 576,000 bytes: many packets, and quick even under emulation.
  static VideoFormat frame_format() { return video_format("640x360p60 pgroup_422_10"); }

  static bool has(Feature feature) { return !GetParam().lacks.contains(feature); }
  /// Those of `wanted` that make a difference, or else the default.
  static std::vector<TransferMode> modes(std::vector<TransferMode> wanted);
  /// For small payloads beside video.
  static Format small_format(std::uint32_t max_bytes);
  /// How a payload completes that has arrived in time.
  static Outcome arrived() {
    return has(Feature::confirmation) ? Outcome::delivered : Outcome::unconfirmed;
  }
  /// The state of a peer that has closed.
  static ConnectionState closed() {
    return has(Feature::continuity) ? ConnectionState::finished : ConnectionState::disconnected;
  }
  /// A payload's sequence number at the receiver, on a connection that began with payload `first`.
  static std::uint64_t received_as(std::uint64_t sequence, std::uint64_t first) {
    return has(Feature::continuity) ? sequence : sequence - first;
  }

  void SetUp() override;
  /// Fails a test that has logged a warning, unless it expects trouble.
  void TearDown() override;
  void expect_trouble() { trouble_expected_ = true; }

  /// Each end has an engine of its own, as it would in a process of its own.
  Engine make_engine();
  /// Listens at a new URL unless the options name one.
  Receiver open_receiver(ReceiverOptions options = {});
  /// With completion events.
  Sender open_sender(const std::string& listening_url, SenderOptions options = {});
  /// The events up to "connected" have been taken at both ends.
  Pair connect(ReceiverOptions receiver_options = {}, SenderOptions sender_options = {});

  [[nodiscard]] static std::string dial_url(const std::string& listening_url);
  [[nodiscard]] static std::string with_option(const std::string& url, const std::string& option);
  /// A URL at which nothing listens yet.
  std::string vacant_url();

  static std::unique_ptr<Process> start_peer(const std::string& role, const std::string& url) {
    return test::start_peer(GetParam(), role, url);
  }

  std::vector<std::string> warnings() const;

 private:
  struct Log {
    std::mutex mutex;
    std::vector<std::string> warnings;
  };

  std::shared_ptr<Log> log_ = std::make_shared<Log>();
  bool trouble_expected_ = false;
};

}  // namespace framewire::test
