#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace saekin::load {

// Counts durations in buckets that are each under 1% wide.
class Histogram {
 public:
  Histogram();

  void record(std::chrono::nanoseconds duration);
  Histogram& operator+=(const Histogram& other);

  uint64_t count() const { return count_; }
  // The duration that `percent` of the samples do not exceed, rounded up to its bucket's end.
  std::chrono::nanoseconds percentile(double percent) const;

 private:
  std::vector<uint64_t> buckets_;
  uint64_t count_ = 0;
};

}  // namespace saekin::load
