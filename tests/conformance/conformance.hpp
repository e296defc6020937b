#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/streaming.hpp"

// What holds on every adapter. To join, link framewire_conformance and write
//
//   INSTANTIATE_TEST_SUITE_P(Tcp, Conformance, testing::Values(AdapterUnderTest{...}), name_of);

namespace framewire::test {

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
