#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "storage/store.h"

namespace saekin::server {

// Finds the keys with the largest values, by a slow and endless walk over the items. Thread-safe.
// Its caller holds the store's rules lock.
class LargeKeys {
 public:
  static constexpr size_t reported_max = 16;

  struct Size {
    storage::KeyName key;
    size_t value_bytes;
  };

  explicit LargeKeys(storage::Store& store) : store_(store) {}

  // Call this each second, from one thread. It passes about 2,000 items.
  void search();
  // Considers a key that the walk may not reach for a long time.
  void consider(const storage::KeyName& key);
  // The largest comes first.
  std::vector<Size> largest();

 private:
  size_t value_bytes_of(const storage::KeyName& name) const;
  void add(Size size);

  storage::Store& store_;
  storage::Cursor cursor_;
  std::mutex mutex_;
  std::vector<Size> largest_;
};

}  // namespace saekin::server
