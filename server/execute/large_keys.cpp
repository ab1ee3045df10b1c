#include "server/execute/large_keys.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace saekin::server {
namespace {

// Each item is a cache miss, and this many cost about a two-thousandth of a core.
constexpr size_t items_per_search = 2000;
constexpr size_t steps_per_search_max = 256;  // A step may find no item to visit.

}  // namespace

void LargeKeys::search() {
  const std::vector<Size> known = largest();
  const size_t bytes_to_beat = known.size() == reported_max ? known.back().value_bytes : 0;
  std::vector<Size> found;
  size_t items = 0;
  const auto note_if_large = [&](const storage::Item& item) {
    ++items;
    if (item.value_bytes() > bytes_to_beat) {
      found.push_back({item.name(), item.value_bytes()});
    }
  };
  for (size_t steps = 0; items < items_per_search && steps < steps_per_search_max; ++steps) {
    if (!store_.walk(cursor_, note_if_large, std::nullopt)) {
      cursor_ = {};
      break;
    }
  }
  for (Size& size : found) {
    add(std::move(size));
  }
}

void LargeKeys::consider(const storage::KeyName& key) {
  if (const size_t value_bytes = value_bytes_of(key); value_bytes != 0) {
    add({key, value_bytes});
  }
}

// The values may have changed or gone since they were found.
std::vector<LargeKeys::Size> LargeKeys::largest() {
  const std::lock_guard lock(mutex_);
  for (Size& size : largest_) {
    size.value_bytes = value_bytes_of(size.key);
  }
  std::erase_if(largest_, [](const Size& size) { return size.value_bytes == 0; });
  std::ranges::sort(largest_, std::greater(), &Size::value_bytes);
  return largest_;
}

size_t LargeKeys::value_bytes_of(const storage::KeyName& name) const {
  return store_.stored_value_bytes(store_.key(name.collection, name.bytes));
}

void LargeKeys::add(Size size) {
  const std::lock_guard lock(mutex_);
  std::erase_if(largest_, [&](const Size& each) { return each.key == size.key; });
  const auto place =
      std::ranges::upper_bound(largest_, size.value_bytes, std::greater(), &Size::value_bytes);
  largest_.insert(place, std::move(size));
  if (largest_.size() > reported_max) {
    largest_.pop_back();
  }
}

}  // namespace saekin::server
