#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/text.hpp"
#include "command_line.hpp"
#include "run.hpp"

namespace framewire::cdi_test {
namespace {

std::atomic<int> caught_signal = 0;

/// The first signal finishes files and prints the summary; a second ends the program at once.
void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int number) { caught_signal = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
}

int report(const Error& error) {
  std::fprintf(stderr, "framewire-cdi-test: %s\n", detail::printable(error.message()).c_str());
  return EXIT_FAILURE;
}

int run_program(const std::vector<std::string>& arguments) {
  const auto plan = read_command_line(arguments);
  if (!plan) return report(plan.error());
  if (plan->answer) {
    std::fputs(plan->answer->c_str(), stdout);
    return EXIT_SUCCESS;
  }
  catch_signals();
  const auto passed = run_test(*plan, caught_signal);
  if (!passed) return report(passed.error());
  // Scripts see the signal, as they do with cdi_test.
  if (caught_signal != 0) std::raise(caught_signal);
  return *passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace framewire::cdi_test

int main(int count, char** words) {
  return framewire::cdi_test::run_program({words + 1, words + count});
}
