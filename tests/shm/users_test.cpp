#include <sys/syscall.h>

#include <future>

#include "shm/ends.hpp"

namespace framewire::test::shm {
namespace {

constexpr uid_t kOtherUser = 54321;

/// The raw call changes the user of one thread, and so of the I/O thread that this one starts.
std::optional<Engine> engine_of_another_user() {
  const auto create = []() -> std::optional<Engine> {
    if (syscall(SYS_setresuid, -1, kOtherUser, -1) != 0) return std::nullopt;
    return must(Engine::create());
  };
  return std::async(std::launch::async, create).get();
}

class SharedMemoryUsers : public testing::Test {
 protected:
  void SetUp() override {
    if (!other_) GTEST_SKIP() << "only root can act as another user";
  }

  std::optional<Engine> other_ = engine_of_another_user();
  std::string url_ = new_url();
};

TEST_F(SharedMemoryUsers, AReceiverTurnsAwayAnotherUsersSender) {
  const Receiver receiver = receiver_at(url_);
  Sender sender = sender_to(url_ + "?allow_uid=any", *other_);
  EXPECT_TRUE(contains(await_state(sender, ConnectionState::refused).reason,
                       "add allow_uid=54321 to the receiver's URL"));
}

TEST_F(SharedMemoryUsers, ASenderSharesNothingWithAnotherUsersReceiver) {
  const Receiver receiver = receiver_at(url_ + "?allow_uid=any", *other_);
  Sender sender = sender_to(url_ + "?allow_uid=54322");
  EXPECT_TRUE(contains(await_state(sender, ConnectionState::refused).reason,
                       "add allow_uid=54321 to the sender's URL"));
}

TEST_F(SharedMemoryUsers, UsersThatNameEachOtherShare) {
  Receiver receiver = receiver_at(url_ + "?allow_uid=7,54321");
  Sender sender = sender_to(url_ + "?allow_uid=" + std::to_string(geteuid()), *other_);
  Stream stream = add_camera(sender);
  send_filled(stream, 0);
  expect_payload(receiver, 0);
}

TEST_F(SharedMemoryUsers, ABareAddressFallsBackToTcpAndSaysWhy) {
  Receiver receiver = receiver_at("127.0.0.1:0");
  Sender sender = sender_to(receiver.listening_urls().at(0), *other_);
  Stream stream = add_camera(sender);
  send_filled(stream, 0);
  expect_payload(receiver, 0);
  for (const PathStatus& path : {path_of(sender.status()), path_of(receiver.status())}) {
    EXPECT_EQ(path.adapter, "tcp");
    EXPECT_TRUE(contains(path.detail, "shm failed"));
    EXPECT_TRUE(contains(path.detail, "the sender as user 54321"));
  }
}

TEST(SharedMemoryOptions, AWrongOneIsRefusedWhereItIsGiven) {
  const Engine engine = must(Engine::create());
  for (const std::string option : {"allow_uid=root", "allow_uid=1,", "allow_uid=", "map_mib=0"}) {
    EXPECT_TRUE(fails_with(Receiver::open(engine, {.from = {new_url() + '?' + option}}),
                           Errc::invalid_argument, option.substr(0, option.find('='))));
  }
}

}  // namespace
}  // namespace framewire::test::shm
