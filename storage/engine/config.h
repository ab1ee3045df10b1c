#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "storage/base/clock.h"
#include "storage/base/reporter.h"
#include "storage/schema/collections.h"
#include "storage/schema/schema.h"

namespace saekin::storage {

inline constexpr size_t memory_bytes_min = size_t{1} << 20U;
// The hash table cannot address more than this.
inline constexpr size_t memory_bytes_max = size_t{1} << 40U;

struct StoreConfig {
  // This limits the items, the hash table, the indexes and all the unused space between them.
  size_t memory_bytes = size_t{64} * 1024 * 1024;
  // The limit can later be raised up to this size.
  size_t memory_bytes_ceiling = 0;
  // An item's size is counted as memcached counts it, so that the same items fit. This limit must
  // not exceed half of memory_bytes.
  size_t item_bytes_max = size_t{1024} * 1024;
  // Without eviction, a write that finds no memory is refused, and no refusal removes an item.
  bool evict = true;
  // The number of threads that will use the store. It sets the number of shards, and how many
  // threads load a data folder.
  size_t threads = 1;
  uint64_t hash_seed = 0;
  TimePoint start_time{};
  std::function<void()> on_first_eviction{};
  Schema rules{};
  // The collections that have rules are declared too, and need not be listed here.
  std::vector<DeclaredCollection> collections{};
  // A store that has never had a collection counts their ids from here.
  CollectionId next_collection_id = first_collection_id;
  Reporter reporter{};
};

}  // namespace saekin::storage
