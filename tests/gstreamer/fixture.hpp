#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "support/process.hpp"

namespace framewire::test {

inline const std::string kAnyPort = "tcp://127.0.0.1:0";

/// The words of a text that has no quoting.
Words words_of(const std::string& text);

/// `gst-launch-1.0 -v` with the plugin that was just built.
class Launch : public Process {
 public:
  explicit Launch(const std::string& pipeline);

  [[nodiscard]] std::string said() const { return output() + errors(); }
  void wait_to_say(const std::string& words);

  /// Where its first listening element listens.
  std::string url();

  /// A field of the statistics that the element of this name announced at its end.
  [[nodiscard]] std::uint64_t count(const std::string& element, const std::string& field) const;

  /// It must end with status 0, and without a warning unless `may_warn`.
  void finish(bool may_warn = false);
};

class Gstreamer : public testing::Test {
 protected:
  static void SetUpTestSuite();

  /// `frames` moving pictures with these fields in their caps.
  static std::string pictures(int frames, const std::string& caps);
  /// `buffers` of noiseless sound with these fields in their caps.
  static std::string sound(int buffers, const std::string& caps, int samples = 480);

  /// A sink that writes the file of this name, and what that file then holds.
  [[nodiscard]] std::string file_sink(const std::string& name) const;
  [[nodiscard]] std::string file(const std::string& name) const;

  /// The bytes that a pipeline makes without Framewire.
  [[nodiscard]] std::string reference(const std::string& source) const;

  /// A shared-memory URL that no other test has.
  static std::string shared_memory_url();

  TemporaryDirectory directory;
};

/// Compares without printing megabytes.
testing::AssertionResult same_bytes(const std::string& actual, const std::string& expected);

}  // namespace framewire::test
