#include <cstdlib>

#include <gtest/gtest.h>

#include "tests/seed.h"
#include "tests/simulation/scenario.h"

namespace saekin::simulation {
namespace {

using server::replication::SafetyRule;

// SAEKIN_TEST_SIMULATIONS sets the number of runs. They use the seeds from SAEKIN_TEST_SEED on.
TEST(Simulation, FindsNoViolation) {
  const char* const setting = std::getenv("SAEKIN_TEST_SIMULATIONS");
  const uint64_t runs = setting != nullptr ? std::stoull(setting) : 2000;
  const uint64_t first = test_seed();
  for (uint64_t seed = first; seed < first + runs; ++seed) {
    if (const std::optional<std::string> violation = simulate(seed, SafetyRule::none)) {
      simulate(seed, SafetyRule::none, /*is_traced=*/true);
      FAIL() << *violation << ", with the seed " << seed;
    }
  }
}

class WithoutOneRule : public testing::TestWithParam<int> {};

// A cluster that only fails to recover does not count.
TEST_P(WithoutOneRule, TheSimulationFindsALostWriteOrAStaleRead) {
  constexpr uint64_t runs_max = 50'000;
  for (uint64_t seed = 0; seed < runs_max; ++seed) {
    const std::optional<std::string> violation = simulate(seed, SafetyRule(GetParam()));
    if (violation == "a reply does not reflect an acknowledged write") {
      std::cout << "found with the seed " << seed << '\n';
      return;
    }
  }
  FAIL() << "no run found a fault";
}

INSTANTIATE_TEST_SUITE_P(Safety, WithoutOneRule,
                         testing::Range(1, static_cast<int>(server::replication::last_safety_rule) +
                                               1));

}  // namespace
}  // namespace saekin::simulation
