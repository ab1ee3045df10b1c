#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "storage/clock.h"
#include "storage/counter.h"
#include "storage/expiry.h"
#include "storage/items/item.h"
#include "storage/key.h"
#include "storage/memory/block_pool.h"
#include "storage/reclaimer.h"
#include "storage/shard_mutex.h"
#include "storage/statistics.h"

namespace saekin::storage {

inline constexpr size_t memory_bytes_min = size_t{1024} * 1024;
inline constexpr size_t memory_bytes_max = Table::memory_bytes_max;

struct StoreConfig {
  // Bounds items, the table and all waste between them.
  size_t memory_bytes = size_t{64} * 1024 * 1024;
  // Counted as memcached counts it, so that the same items fit. At most half of memory_bytes.
  size_t item_bytes_max = size_t{1024} * 1024;
  // Without eviction, a write that finds no room is refused, and no refusal removes an item.
  bool evict = true;
  // How many threads will use the store, which sets the number of shards.
  size_t threads = 1;
  uint64_t hash_seed = 0;
  TimePoint start_time{};
  std::function<void()> on_first_eviction{};
};

enum class Outcome : uint8_t {
  ok,
  not_found,
  exists,       // an add met an item
  cas_differs,  // the item has changed since the CAS given was read
  not_stored,   // an append or prepend met no item, or would make it too large
  too_large,
  not_a_number,
  no_memory,
};

enum class WriteMode : uint8_t { set, add, replace, append, prepend };

constexpr bool is_concatenation(WriteMode mode) {
  return mode == WriteMode::append || mode == WriteMode::prepend;
}

struct Write {
  WriteMode mode = WriteMode::set;
  Contents contents;  // append and prepend use the value alone
  // Makes set, add and replace alike a compare-and-swap, and guards append and prepend.
  std::optional<uint64_t> cas{};
};

struct Count {
  Direction direction = Direction::up;
  uint64_t delta = 1;
  // Stored as it is, with `expiry`, if the key is missing. Without it, a missing key is not found.
  std::optional<uint64_t> initial{};
  UnixTime expiry = never;
  std::optional<uint64_t> cas{};
};

struct [[nodiscard]] Result {
  Outcome outcome;
  uint64_t cas = 0;      // of the item written
  uint64_t number = 0;   // a counter's new value
  bool created = false;  // the key was missing before
};

// An item, or none, with its shard locked. Copy out what is needed and let it go: the holder must
// not call the store, and others are waiting.
class [[nodiscard]] LockedItem {
 public:
  LockedItem(std::unique_lock<ShardMutex> lock, const Item* item)
      : lock_(std::move(lock)), item_(item) {}

  explicit operator bool() const { return item_ != nullptr; }
  const Item& operator*() const { return *item_; }
  const Item* operator->() const { return item_; }

 private:
  std::unique_lock<ShardMutex> lock_;
  const Item* item_;
};

// The items, and the meaning of every operation on them. Any thread may call any member, and each
// operation is atomic. The store reads no clock and starts no thread: its owner calls
// advance_clock() and sweep().
class Store {
 public:
  explicit Store(const StoreConfig& config);

  // `bytes` is 1 to key_bytes_max long, and must outlive the key.
  Key key(std::string_view bytes) const { return {bytes, hash_key(bytes, hash_seed_)}; }

  // A lookup is two cache misses, the slot and then the item. Calling this before a batch of
  // operations takes the misses of them all at once. Larger batches than this gain nothing more.
  static constexpr size_t prefetch_batch_size = 32;
  void prefetch(std::span<const Key> keys) const;

  LockedItem get(const Key& key);
  // A get that also changes the expiry. The CAS stays.
  LockedItem touch(const Key& key, UnixTime expiry);
  Result write(const Key& key, const Write& request);
  // Stands in for write() when the value is so large that the caller did not keep it.
  Result refuse_oversized(const Key& key, WriteMode mode);
  Result count(const Key& key, const Count& request);
  Result remove(const Key& key, std::optional<uint64_t> cas = {});

  // Removes all that is present at `when`, at once if that time has come. It takes the place of a
  // flush that is still waiting.
  void flush(UnixTime when);

  UnixTime now() const { return clock_.now(); }
  void advance_clock(TimePoint now);
  // One short step of reclaiming expired items. Returns false once this second's work is done.
  bool sweep() { return reclaimer_.sweep(); }

  size_t item_bytes_max() const { return item_bytes_max_; }
  Statistics statistics() const;
  size_t memory_bytes_in_use() const { return pool_.blocks_in_use() * block_bytes; }

 private:
  Shard& shard_of(const Key& key) const;
  bool fits(const Key& key, size_t value_bytes, uint32_t flags) const;
  Result refuse(const Key& key, WriteMode mode, Outcome outcome);
  Result concatenate(const Key& key, const Write& request);
  void flush_now();

  template <typename Change>
  Result change_item(const Key& key, Change change);

  const size_t item_bytes_max_;
  const bool evict_;
  const uint64_t hash_seed_;
  Clock clock_;
  BlockPool pool_;
  const Shards shards_;
  Reclaimer reclaimer_;

  std::mutex flush_mutex_;     // taken before any shard's; also orders advance_clock()
  UnixTime flush_at_ = never;  // guarded by flush_mutex_
};

}  // namespace saekin::storage
