// libfabric's own test program on the device, with nothing of Framewire's between them.

#include <gtest/gtest.h>
#include <netinet/in.h>

#include "support/process.hpp"

namespace framewire::test {
namespace {

std::string free_port() {
  const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(::bind(socket, reinterpret_cast<sockaddr*>(&address), size), 0);
  ::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  ::close(socket);
  return std::to_string(ntohs(address.sin_port));
}

/// The server takes the first connection for its client's, so it cannot be tried.
bool is_listened_at(const std::string& port) {
  return !output_of({"ss", "-Hltn", "sport", "=", port}).empty();
}

/// Each end checks every byte that it receives.
void play(const std::string& endpoint, const std::string& bytes) {
  const Words command{"env",         "SOFT_EFA_COUNTERS=1",
                      "fi_pingpong", "-p",
                      "efa",         "-e",
                      endpoint,      "-c",
                      "-I",          "10",
                      "-S",          bytes};
  const std::string port = free_port();
  Process server(command + Words{"-B", port});
  server.wait_until([&] { return is_listened_at(port); }, "listen");
  Process client(command + Words{"-P", port, "127.0.0.1"});
  ASSERT_EQ(client.wait(), 0) << client.errors();
  EXPECT_EQ(server.wait(), 0) << server.errors();
  EXPECT_GE(std::stoi(client.wait_for("soft-efa: sends=")), 10);
}

TEST(PingPong, InOnePacket) { play("rdm", "64"); }
TEST(PingPong, InSeveralPackets) { play("rdm", "50000"); }
TEST(PingPong, InLongMessages) { play("rdm", "2097152"); }
TEST(PingPong, InUnreliableDatagrams) { play("dgram", "1024"); }

}  // namespace
}  // namespace framewire::test
