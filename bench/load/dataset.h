#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "bench/load/settings.h"

namespace saekin::load {

using Random = std::mt19937_64;

// Values that follow from a key's number, so that any reply can be checked with nothing stored.
class Values {
 public:
  explicit Values(size_t value_bytes_max);

  // The same on every run, and different for nearly every pair of numbers.
  std::string_view of(uint64_t number, size_t bytes) const;
  // A size from `min` to `max` that is always the same for this number.
  static size_t size_of(uint64_t number, size_t min, size_t max);

 private:
  std::string letters_;
};

// Draws numbers below Settings::keys, evenly or by Zipf's law, under which 0 is the most popular.
class Popularity {
 public:
  explicit Popularity(const Settings& settings);

  uint64_t draw(Random& random) const;

 private:
  uint64_t count_;
  std::vector<double> cumulative_weights_;  // empty if all are equal
};

}  // namespace saekin::load
