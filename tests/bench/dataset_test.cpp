#include "bench/load/dataset.h"

#include <vector>

#include <gtest/gtest.h>

#include "tests/seed.h"

namespace saekin::load {
namespace {

void expect_shares(double zipf, const std::vector<double>& expected) {
  constexpr int draws = 200'000;
  Settings settings;
  settings.keys = expected.size();
  settings.zipf = zipf;
  const Popularity popularity(settings);
  Random random(test_seed());
  std::vector<double> shares(expected.size());
  for (int draw = 0; draw < draws; ++draw) {
    shares.at(popularity.draw(random)) += 1.0 / draws;
  }
  for (size_t rank = 0; rank < shares.size(); ++rank) {
    EXPECT_NEAR(shares[rank], expected[rank], 0.01) << rank;
  }
}

TEST(Popularity, IsEvenWithoutAnExponent) {
  expect_shares(0, {0.25, 0.25, 0.25, 0.25});
}

TEST(Popularity, FollowsZipfsLaw) {
  expect_shares(1, {0.48, 0.24, 0.16, 0.12});
  expect_shares(2, {0.8, 0.2});
}

}  // namespace
}  // namespace saekin::load
