#include "bench/load/dataset.h"

#include <algorithm>
#include <cmath>

namespace saekin::load {
namespace {

// A value is a slice of one random string, and starts at one of this many offsets.
constexpr size_t value_starts = 65521;

// Fibonacci hashing maps consecutive numbers to values that are far apart.
uint64_t scatter(uint64_t number) {
  return (number * 0x9e3779b97f4a7c15) >> 32U;
}

}  // namespace

Values::Values(size_t value_bytes_max) : letters_(value_starts + value_bytes_max, '\0') {
  std::minstd_rand random;
  std::ranges::generate(letters_, [&] { return static_cast<char>('a' + random() % 26); });
}

std::string_view Values::of(uint64_t number, size_t bytes) const {
  return std::string_view(letters_).substr(number % value_starts, bytes);
}

size_t Values::size_of(uint64_t number, size_t min, size_t max) {
  return min == max ? min : min + scatter(number) % (max - min + 1);
}

JsonValues::JsonValues(size_t bytes) {
  constexpr uint64_t count = 251;
  const Values letters(bytes);
  for (uint64_t number = 0; number < count; ++number) {
    std::string text = R"({"id":)" + std::to_string(number) +
                       R"(,"price":12.5,"paid":true,"tags":["tea","gift"],"note":")";
    objects_.push_back(text.append(letters.of(number, bytes - text.size() - 2)).append(R"("})"));
  }
}

Popularity::Popularity(const Settings& settings) : count_(settings.keys) {
  if (settings.zipf == 0) {
    return;
  }
  cumulative_weights_.reserve(count_);
  double total = 0;
  for (uint64_t rank = 1; rank <= count_; ++rank) {
    total += std::pow(static_cast<double>(rank), -settings.zipf);
    cumulative_weights_.push_back(total);
  }
}

uint64_t Popularity::draw(Random& random) const {
  if (cumulative_weights_.empty()) {
    return std::uniform_int_distribution<uint64_t>(0, count_ - 1)(random);
  }
  const double point = std::uniform_real_distribution(0.0, cumulative_weights_.back())(random);
  const auto found = std::ranges::lower_bound(cumulative_weights_, point);
  return static_cast<uint64_t>(found - cumulative_weights_.begin());
}

}  // namespace saekin::load
