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

// Derives each value from its key's number, so that any reply can be checked without storing the
// expected values.
class Values {
 public:
  explicit Values(size_t value_bytes_max);

  // Returns a value that is the same on every run. Different numbers almost always give different
  // values.
  std::string_view of(uint64_t number, size_t bytes) const;
  // Returns a size from `min` to `max`. The same number always gives the same size.
  static size_t size_of(uint64_t number, size_t min, size_t max);

 private:
  std::string letters_;
};

// Does the same with JSON objects of one size, of which a few hundred are different.
class JsonValues {
 public:
  static constexpr size_t bytes_min = 80;

  explicit JsonValues(size_t bytes);

  std::string_view of(uint64_t number) const { return objects_[number % objects_.size()]; }

 private:
  std::vector<std::string> objects_;
};

// Draws random numbers below Settings::keys, from a uniform or a Zipf distribution. With Zipf, 0 is
// the most frequent number.
class Popularity {
 public:
  explicit Popularity(const Settings& settings);

  uint64_t draw(Random& random) const;

 private:
  uint64_t count_;
  std::vector<double> cumulative_weights_;  // This is empty for a uniform distribution.
};

}  // namespace saekin::load
