// FRAMEWIRE_SEEDS=FIRST:COUNT runs other seeds than the quick batch. A single one tells its story.

#include <gtest/gtest.h>

#include <cstdlib>

#include "simulation/chain.hpp"
#include "simulation/scenario.hpp"
#include "support/results.hpp"

namespace framewire::simulation {
namespace {

template <typename Story>
void run_every_seed() {
  const char* const setting = std::getenv("FRAMEWIRE_SEEDS");
  const std::string range = setting != nullptr ? setting : "0:300";
  const std::uint64_t first = std::stoull(range);
  const std::uint64_t count = std::stoull(range.substr(range.find(':') + 1));
  std::uint64_t arrivals = 0;
  int failures = 0;
  for (std::uint64_t seed = first; seed < first + count && failures < 10; ++seed) {
    try {
      Story scenario(seed);
      if (count == 1) scenario.narrate();
      arrivals += scenario.run();
    } catch (const std::exception& broken) {
      ADD_FAILURE() << "FRAMEWIRE_SEEDS=" << seed << ":1: " << broken.what();
      ++failures;
    }
  }
  std::printf("%s payloads arrived\n", std::to_string(arrivals).c_str());
  // Scenarios in which nothing flows would prove nothing.
  EXPECT_GE(arrivals, 10 * (count - 1));
}

TEST(Simulation, ThePromisesHoldUnderEverySeed) { run_every_seed<Scenario>(); }

TEST(Simulation, TheAccountsAddUpAtTheEndOfThreeHops) { run_every_seed<Chain>(); }

TEST(Simulation, FindsAnAdapterThatReportsAWriteBeforeAllOfItHasLanded) {
  std::string finding;
  for (std::uint64_t seed = 0; seed < 100 && finding.empty(); ++seed) {
    Scenario scenario(seed);
    scenario.fabric().reports_writes_early = true;
    try {
      scenario.run();
    } catch (const std::exception& broken) {
      finding = broken.what();
    }
  }
  EXPECT_TRUE(test::contains(finding, "it does not hold that a "));
}

}  // namespace
}  // namespace framewire::simulation
