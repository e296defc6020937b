#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/results.hpp"

namespace framewire::test {

/// The words of a text that has no quoting.
Words split(const std::string& text);

/// What --report wrote. Reading one checks that every key of the contract is there.
struct Report {
  struct Stream {
    std::string name, format;
    std::uint64_t delivered = 0, late = 0, dropped = 0, corrupt = 0, bytes = 0;
    double p50 = 0, p99 = 0, max = 0;
    std::uint64_t unconfirmed = 0;
    std::string node;
  };
  std::string adapter;
  double seconds = 0, gbps = 0;
  std::uint64_t reconnects = 0;
  std::vector<Stream> streams;

  explicit Report(const std::string& path);
  [[nodiscard]] const Stream& operator[](const std::string& name) const;
};

/// Runs the real command, and FFmpeg's, in a directory of the test's own.
class Command : public testing::Test {
 protected:
  static Words framewire(const Words& arguments) { return Words{FRAMEWIRE_COMMAND} + arguments; }

  /// Starts `recv` as `receiver`, and sets `url` to where it listens: at first a free port.
  void listen(const Words& arguments, const Words& wrapper = {});
  /// Sends to `receiver`. Both must end with status 0.
  void send(const std::string& source, const Words& arguments,
            const std::string& input = "/dev/null");
  /// Carries a source across into a new file of this name, and returns its path.
  std::string carry(const std::string& source, const std::string& name,
                    const std::string& flags = "");
  void wait_for_bytes(const std::string& path, std::uintmax_t bytes);

  /// Makes a file with ffmpeg, and returns its path.
  std::string make(const std::string& name, const std::string& arguments);
  /// Half a second of H.264 4:2:0 with AAC.
  std::string make_clip(const std::string& name = "clip.mp4");

  /// What ffmpeg writes to standard output for a file.
  static std::string decode(const std::string& path, const std::string& arguments);
  /// The hash of each picture.
  static Words pictures(const std::string& path, const std::string& arguments = "");
  /// Of the first audio track unless told otherwise.
  static std::string samples(const std::string& path,
                             const std::string& arguments = "-map 0:a:0 -f f64le");
  /// ffprobe's entries, as comma-separated lines.
  static std::string probe(const std::string& path, const std::string& entries,
                           const std::string& streams = "v");

  TemporaryDirectory directory;
  std::string url = "tcp://127.0.0.1:0";
  std::unique_ptr<Process> receiver;
  std::string sender_said;
};

}  // namespace framewire::test
