#include "bench/load/histogram.h"

#include <gtest/gtest.h>

namespace saekin::load {
namespace {

using std::chrono::nanoseconds;

TEST(Histogram, IsWithinOnePercentAtEveryScale) {
  for (int64_t value = 1; value < INT64_MAX / 3; value *= 3) {
    Histogram histogram;
    histogram.record(nanoseconds(value));
    EXPECT_GE(histogram.percentile(50).count(), value);
    EXPECT_LE(histogram.percentile(50).count(), value + value / 100);
  }
}

TEST(Histogram, FindsPercentilesAcrossMergedParts) {
  Histogram odd;
  Histogram even;
  for (int value = 1; value <= 200; ++value) {
    (value % 2 == 0 ? even : odd).record(nanoseconds(value));
  }
  odd += even;
  EXPECT_EQ(odd.count(), 200);
  EXPECT_EQ(odd.percentile(50), nanoseconds(100));
  EXPECT_EQ(odd.percentile(99), nanoseconds(198));
  EXPECT_EQ(odd.percentile(100), nanoseconds(200));
}

}  // namespace
}  // namespace saekin::load
