#pragma once

#include <gtest/gtest.h>

#include <iomanip>
#include <memory>
#include <sstream>
#include <string>

#include "support/process.hpp"
#include "support/results.hpp"

namespace framewire::test::cdi_program {

inline const std::string kVideo1080 =
    " --avm_video 1920 1080 YCbCr422 Unused 10bit 60 1 BT709 false false SDR Narrow 1 1 0 0 0 0";

/// Every kind of media, both profiles, all the optional items, and sizes that fit no format.
inline const std::string kMixedStreams =
    " -S --id 1 --payload_size 30001 --pattern SHR --pat_start 0123456789ABCDEF --config_skip 2"
    " --avm_video 02.00 1920 1080 YCbCr-4:4:4 Used 12bit 30000 1001 BT2100 true true LINEAR FULL"
    " 3 4 21 100 8 1600"
    " -S --id 2 --payload_size 6006 --pattern SHL --pat_start 8000000000000001"
    " --avm_audio ST 96kHz eng"
    " -S --id 300 --payload_size 400 --pattern SAME --pat_start 1122334455667788 --avm_anc 02.00";

/// Double quotes hold a word with spaces.
inline Words words_of(const std::string& line) {
  std::istringstream stream(line);
  Words words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

/// framewire-cdi-test, or another program that takes its command line.
class Program : public Process {
 public:
  explicit Program(const std::string& line, const Words& program = {FRAMEWIRE_CDI_TEST})
      : Process(program + words_of(line)) {}

  /// Waits for a line of standard output that has `words`, and returns what follows them.
  std::string says(const std::string& words) {
    wait_until([&] { return output().find('\n', output().find(words)) != std::string::npos; },
               "say \"" + words + '"');
    const std::size_t start = output().find(words) + words.size();
    return output().substr(start, output().find('\n', start) - start);
  }

  /// The port that the system gave its receiver.
  std::string port() {
    const std::string url = says("listening at ");
    return std::to_string(std::stoi(url.substr(url.find_last_of(":-") + 1)));
  }

  testing::AssertionResult ends_with(int status, const std::string& words) {
    if (wait() == status) return contains(output() + errors(), words);
    return testing::AssertionFailure() << "status " << wait() << " after\n" << output() << errors();
  }

  testing::AssertionResult passes(int payloads) {
    const auto passed = ends_with(0, "** Tests PASSED **");
    return passed ? contains(output(), "transferred[" + std::to_string(payloads) + "]") : passed;
  }
};

inline std::string receiving(const std::string& adapter, const std::string& kind,
                             const std::string& port = "0") {
  return "--adapter " + adapter + " --local_ip 127.0.0.1 -X --rx " + kind +
         " --bind_ip 127.0.0.1 --dest_port " + port + ' ';
}

/// Lateness is an error to a sender, and no test is timed: hence --keep_alive.
inline std::string sending(const std::string& adapter, const std::string& kind,
                           const std::string& port) {
  return "--adapter " + adapter + " --local_ip 127.0.0.1 -X --tx " + kind +
         " --bind_ip 127.0.0.1 --remote_ip 127.0.0.1 --keep_alive --dest_port " + port + ' ';
}

}  // namespace framewire::test::cdi_program
