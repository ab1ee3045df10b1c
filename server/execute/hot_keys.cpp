#include "server/execute/hot_keys.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace saekin::server {

void HotKeys::add_sample(const storage::Key& key, storage::UnixTime now) {
  const std::lock_guard lock(mutex_);
  advance_to(now);
  auto& [hashes, counts, keys] = current_;
  const auto slot_of = [](const auto& array, auto value) {
    return static_cast<size_t>(std::ranges::find(array, value) - array.begin());
  };
  if (const size_t own = slot_of(hashes, key.hash); own != candidates_max) {
    ++counts[own];
  } else if (const size_t free = slot_of(counts, 0U); free != candidates_max) {
    keys[free].bytes = key.bytes;
    keys[free].collection = key.collection;
    hashes[free] = key.hash;
    counts[free] = 1;
  } else {
    std::ranges::for_each(counts, [](uint32_t& count) { --count; });
  }
}

// A key that was sampled once is left out, because any key can be.
std::vector<HotKeys::Rate> HotKeys::hottest(storage::UnixTime now) {
  const std::lock_guard lock(mutex_);
  advance_to(now);
  std::map<storage::KeyName, uint64_t> samples;
  for (const Window* const window : {&previous_, &current_}) {
    for (size_t slot = 0; slot < candidates_max; ++slot) {
      samples[window->keys[slot]] += window->counts[slot];
    }
  }
  // On average, half of the present second has passed.
  const uint64_t half_seconds = 2 * (window_seconds + now % window_seconds) + 1;
  std::vector<Rate> rates;
  for (const auto& [key, count] : samples) {
    if (count > 1) {
      rates.push_back({key, count * requests_per_sample * 2 / half_seconds});
    }
  }
  std::ranges::sort(rates, std::greater(), &Rate::requests_per_second);
  rates.resize(std::min(rates.size(), reported_max));
  return rates;
}

void HotKeys::advance_to(storage::UnixTime now) {
  const uint32_t number = now / window_seconds;
  if (number > window_number_) {
    previous_ = number == window_number_ + 1 ? std::move(current_) : Window();
    current_ = {};
    window_number_ = number;
  }
}

}  // namespace saekin::server
