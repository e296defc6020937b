#pragma once

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace framewire::test {

using Words = std::vector<std::string>;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// A child process whose output is collected. It is killed when this, or the thread that made it,
/// goes. A wait that runs out of patience throws, with what the process has said.
class Process {
 public:
  /// The program is looked for in PATH. Standard input comes from the file `input`.
  explicit Process(Words command, const std::string& input = "/dev/null")
      : command_(std::move(command)) {
    std::vector<char*> arguments;
    for (std::string& word : command_) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    std::array<int, 2> output{};
    std::array<int, 2> errors{};
    if (pipe2(output.data(), O_CLOEXEC) == 0 && pipe2(errors.data(), O_CLOEXEC) == 0) pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot start " + command_[0]);
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      const int source = open(input.c_str(), O_RDONLY | O_CLOEXEC);
      dup2(source, STDIN_FILENO);
      dup2(output[1], STDOUT_FILENO);
      dup2(errors[1], STDERR_FILENO);
      execvp(arguments[0], arguments.data());
      _exit(127);
    }
    close(output[1]);
    close(errors[1]);
    pipes_ = {pollfd{output[0], POLLIN, 0}, pollfd{errors[0], POLLIN, 0}};
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    signal(SIGKILL);
    reap();
    for (const pollfd& pipe : pipes_) {
      if (pipe.fd >= 0) close(pipe.fd);
    }
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

  void signal(int number) const {
    if (status_ < 0) kill(pid_, number);
  }

  /// Returns once every thread of it has stopped. SIGCONT lets it go on.
  void stop() const {
    signal(SIGSTOP);
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(pid_), &info, WSTOPPED | WEXITED | WNOWAIT);
  }

  /// The exit status, or 128 and the number of the signal that ended it.
  int wait() {
    wait_until([this] { return !talking(); }, "end");
    reap();
    return status_;
  }

  /// Waits for the next line of standard error that has `words`, and returns what follows them.
  std::string wait_for(std::string_view words) {
    std::size_t start = 0;
    std::size_t end = 0;
    wait_until(
        [&] {
          start = errors().find(words, searched_);
          end = errors().find('\n', start);
          return end != std::string::npos;
        },
        "say \"" + std::string(words) + '"');
    searched_ = end;
    return errors().substr(start + words.size(), end - start - words.size());
  }

  /// Collects output until `done()`, which is asked at least every 10 ms.
  template <typename Condition>
  void wait_until(Condition done, const std::string& what) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(90);
    while (!done()) {
      if (!talking() || std::chrono::steady_clock::now() > deadline) {
        throw std::runtime_error(command_[0] + " did not " + what + "; it said: " + errors());
      }
      collect();
    }
  }

  /// What has been collected of standard output and standard error.
  [[nodiscard]] const std::string& output() const { return text_[0]; }
  [[nodiscard]] const std::string& errors() const { return text_[1]; }

 private:
  [[nodiscard]] bool talking() const { return pipes_[0].fd >= 0 || pipes_[1].fd >= 0; }

  void collect() {
    if (poll(pipes_.data(), pipes_.size(), 10) <= 0) return;
    for (std::size_t index = 0; index < pipes_.size(); ++index) {
      if (pipes_[index].revents == 0) continue;
      std::array<char, 65536> chunk;
      const ssize_t size = read(pipes_[index].fd, chunk.data(), chunk.size());
      if (size > 0) {
        text_[index].append(chunk.data(), static_cast<std::size_t>(size));
      } else {
        close(pipes_[index].fd);
        pipes_[index].fd = -1;
      }
    }
  }

  void reap() {
    int raw = 0;
    if (status_ >= 0 || waitpid(pid_, &raw, 0) != pid_) return;
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }

  Words command_;
  pid_t pid_ = -1;
  int status_ = -1;
  std::array<pollfd, 2> pipes_{};
  std::array<std::string, 2> text_;
  std::size_t searched_ = 0;
};

/// The standard output of a command that must succeed.
inline std::string output_of(const Words& command) {
  Process process(command);
  if (process.wait() != 0) throw std::runtime_error(command[0] + " failed: " + process.errors());
  return process.output();
}

inline std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

/// A new directory, removed with all that it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(std::filesystem::temp_directory_path() / "framewire-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string operator/(std::string_view name) const {
    return path_ + '/' + std::string(name);
  }

 private:
  std::string path_;
};

}  // namespace framewire::test
