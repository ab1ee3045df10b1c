#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "storage/clock.h"
#include "storage/expiry.h"
#include "storage/items/item.h"
#include "storage/key.h"
#include "storage/memory/block_pool.h"
#include "storage/operations.h"
#include "storage/reclaimer.h"
#include "storage/statistics.h"

namespace saekin::storage {

inline constexpr size_t memory_bytes_min = size_t{1024} * 1024;
inline constexpr size_t memory_bytes_max = Table::memory_bytes_max;

struct StoreConfig {
  // Bounds items, the table and all waste between them.
  size_t memory_bytes = size_t{64} * 1024 * 1024;
  // How far that may be raised later, if at all.
  size_t memory_bytes_ceiling = 0;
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

// Where a walk over the items has got to.
struct Cursor {
  size_t shard = 0;
  uint32_t position = 0;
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
  Fetched fetch(const Key& key, const Fetch& request);
  // A get that leaves no trace.
  LockedItem peek(const Key& key);

  bool fits(const Key& key, size_t value_bytes, uint32_t flags) const;
  Result write(const Key& key, const Write& request);
  // Stands in for write() when the value is so large that the caller did not keep it.
  Result refuse_oversized(const Key& key, WriteMode mode);
  Result count(const Key& key, const Count& request);
  Result remove(const Key& key, std::optional<uint64_t> cas = {});
  Result invalidate(const Key& key, const Invalidate& request);

  // Visits the next few hundred items, with their shard locked. Returns false after the last.
  // A walk meets no key twice, and misses none that is present throughout.
  bool walk(Cursor& cursor, const Table::Visit& visit);

  // Removes all that is present at `when`, at once if that time has come. It takes the place of a
  // flush that is still waiting.
  void flush(UnixTime when);

  UnixTime now() const { return clock_.now(); }
  void advance_clock(TimePoint now);
  // One short step of reclaiming expired items, or memory past the limit. Returns false once this
  // second's work is done.
  bool sweep() { return reclaimer_.shrink() || reclaimer_.sweep(); }

  // The limit on memory can move between these two. Under a lower one, sweep() gives up the excess.
  size_t memory_bytes_floor() const;
  size_t memory_bytes_ceiling() const { return memory_bytes_ceiling_; }
  size_t memory_bytes() const { return memory_bytes_; }
  // Throws std::system_error if the system will not promise that much.
  void set_memory_bytes(size_t bytes);

  size_t item_bytes_max() const { return item_bytes_max_; }
  Statistics statistics() const;
  size_t memory_bytes_in_use() const { return pool_.blocks_in_use() * block_bytes; }

 private:
  Shard& shard_of(const Key& key) const;
  Result refuse(const Key& key, WriteMode mode, Outcome outcome);
  void flush_now();

  template <typename Change>
  auto change_item(const Key& key, Change change);

  const size_t memory_bytes_ceiling_;
  std::atomic<size_t> memory_bytes_;
  const size_t item_bytes_max_;
  const bool evict_;
  const uint64_t hash_seed_;
  Clock clock_;
  BlockPool pool_;
  const Shards shards_;
  Reclaimer reclaimer_;

  // Orders flushes, the clock and changes of the limit. Taken before any shard's.
  std::mutex control_mutex_;
  UnixTime flush_at_ = never;  // guarded by control_mutex_
};

}  // namespace saekin::storage
