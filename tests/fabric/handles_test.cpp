#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>

#include "adapters/fabric/endpoint.hpp"
#include "fabric/libraries.hpp"
#include "support/results.hpp"

namespace framewire::detail::fabric {
namespace {

using test::fails_with;
using test::must;

/// An endpoint that takes only messages, on loopback.
struct Station {
  Station(const Library& library, const std::string& provider) {
    const Info hints = Info::hints(library, provider);
    hints->ep_attr->type = FI_EP_RDM;
    hints->caps = FI_MSG;
    auto offers =
        must(provider == "shm" ? hints.find() : hints.find("127.0.0.1", nullptr, FI_SOURCE));
    domain = must(Domain::open(std::move(offers.at(0))));
    endpoint = must(Endpoint::open(*domain, {.sends = 4, .receives = 4}));
  }

  std::unique_ptr<Domain> domain;
  std::array<char, 16> text{};
  fi_context2 context{};
  std::unique_ptr<Endpoint> endpoint;
};

std::string carry(Station& from, Station& to, const std::string& text) {
  must(from.endpoint->set_peer(to.endpoint->name()));
  must(to.endpoint->receive(std::as_writable_bytes(std::span(to.text)), nullptr, &to.context));
  const iovec buffer{from.text.data(), text.copy(from.text.data(), from.text.size())};
  std::array<void*, 1> descriptors{};
  const Transfer transfer{{&buffer, 1}, descriptors, &from.context};

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::array<Completion, 1> room{};
  for (bool sent = false; std::chrono::steady_clock::now() < deadline;) {
    sent = sent || must(from.endpoint->send(transfer));
    must(from.endpoint->completions().read(room));
    const auto landed = must(to.endpoint->completions().read(room));
    if (!landed.empty()) return {to.text.data(), landed[0].len};
  }
  return "nothing came";
}

/// Every signal's handler, and the environment.
std::vector<std::string> process_settings() {
  std::vector<std::string> settings;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    settings.push_back(std::to_string(number) + " " +
                       std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)));
  }
  for (char** entry = environ; *entry != nullptr; ++entry) settings.emplace_back(*entry);
  return settings;
}

void expect_good_guest(const std::string& path) {
  const auto own = std::signal(SIGTERM, [](int) {});
  const std::vector<std::string> before = process_settings();
  const auto library = must(Library::load(path));
  EXPECT_FALSE(must(Info::hints(*library, "").find()).empty());
  const Station station(*library, "shm");
  EXPECT_EQ(process_settings(), before);
  std::signal(SIGTERM, own);
}

TEST(FabricLibrary, LeavesSignalHandlersAndTheEnvironmentAlone) { expect_good_guest(""); }

TEST(FabricLibrary, Release2LeavesSignalHandlersAndTheEnvironmentAlone) {
  if (test::libfabric2_path().empty()) GTEST_SKIP() << test::kNoLibfabric2;
  expect_good_guest(test::libfabric2_path());
}

TEST(FabricLibrary, SaysHowToGetALibraryThatIsMissing) {
  const auto library = Library::load("/nowhere/libfabric.so.1");
  EXPECT_TRUE(fails_with(library, Errc::unavailable, "/nowhere/libfabric.so.1"));
  EXPECT_TRUE(fails_with(library, Errc::unavailable, "install libfabric"));
}

TEST(FabricLibrary, RefusesALibraryOfAnotherKind) {
  EXPECT_TRUE(fails_with(Library::load("libm.so.6"), Errc::unavailable, "no function fi_version"));
}

TEST(FabricEndpoint, CarriesAMessage) {
  const auto library = must(Library::load(""));
  Station from(*library, "sockets");
  Station to(*library, "sockets");
  EXPECT_EQ(carry(from, to, "hello"), "hello");
}

TEST(FabricEndpoint, CarriesAMessageBetweenTwoReleasesInOneProcess) {
  if (test::libfabric2_path().empty()) GTEST_SKIP() << test::kNoLibfabric2;
  const auto newer = must(Library::load(test::libfabric2_path()));
  const auto system = must(Library::load(""));
  EXPECT_EQ(FI_MAJOR(newer->version()), 2U);
  Station from(*system, "sockets");
  Station to(*newer, "sockets");
  EXPECT_EQ(carry(from, to, "hello"), "hello");
}

TEST(FabricEndpoint, RefusesAPeerNameOfAnotherForm) {
  const auto library = must(Library::load(""));
  for (const char* provider : {"sockets", "shm"}) {
    const Station station(*library, provider);
    const auto own = station.endpoint->name();
    std::vector<std::byte> other_kind(own.begin(), own.end());
    other_kind[0] ^= std::byte{8};
    for (const auto name : {own.first(0), own.first(own.size() - 1), {other_kind}}) {
      EXPECT_TRUE(fails_with(station.endpoint->set_peer(name), Errc::malformed, provider));
    }
  }
}

}  // namespace
}  // namespace framewire::detail::fabric
