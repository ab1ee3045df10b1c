// The invariants of a shard:
//
// - Its mutex guards its table, its two allocators and every item in them. An Item pointer is valid
//   until the mutex is released or the shard is compacted, because compaction moves items.
// - A long value that is on loan is copied for its borrower before it is changed, moved or freed.
// - Every item is in the table. Only put(), touch() and remove() change an item's data, and only a
//   Transaction calls them.
// - The shard drops a cache item by itself when the item is evicted, has expired or was flushed.
//   Nothing depends on a cache item, so that needs no transaction.
// - The shard never drops a kept item by itself, because indexes and children may depend on it. An
//   expired one stays in the table, treated as absent, until a transaction removes it.
// - Kept items have their own allocator, so eviction and flushes spend no time on them.
// - A new CAS value is above both the clock's nanoseconds and the shard's last value, and its low
//   bits are the shard's index. So no value repeats, in any shard. A CAS that a client chooses for
//   an item has no effect on the next value.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/base/clock.h"
#include "storage/base/key.h"
#include "storage/base/shard_mutex.h"
#include "storage/memory/block_pool.h"
#include "storage/memory/kept_quota.h"
#include "storage/memory/segment_allocator.h"
#include "storage/table/credit_policy.h"
#include "storage/table/item.h"
#include "storage/table/statistics.h"
#include "storage/table/table.h"
#include "storage/table/value_loan.h"

namespace saekin::storage {

// The hashes of keys whose items must not be evicted.
using ProtectedKeys = std::span<const uint64_t>;

// These two return how much of the kept quota an item uses. Index keys count at their full length,
// so an update of the same size needs no more of it, whether or not its keys can be packed.
inline ptrdiff_t kept_charge(const Item* item) {
  if (item == nullptr || !item->kept) {
    return 0;
  }
  return KeptQuota::charge_for_item(item->key_bytes,
                                    item->body_bytes() + item->bytes_saved_by_packing());
}
inline ptrdiff_t kept_charge(std::string_view key, const Contents& contents) {
  return KeptQuota::charge_for_item(key.size(),
                                    contents.body_bytes() + contents.bytes_saved_by_packing);
}

// The items whose keys hash to one lock. The caller holds mutex(), except where noted.
class Shard {
 public:
  // Compacting a segment in this waste class copies at most 3 bytes for each byte that it frees.
  static constexpr uint8_t cheap_waste_class = waste_class_of(block_bytes / 4);
  // Compacting a segment in this waste class copies at most 15 bytes for each byte that it frees.
  static constexpr uint8_t costly_waste_class = waste_class_of(block_bytes / 16);

  struct Identity {
    size_t index;
    size_t shard_count;  // This is a power of two.
    uint64_t hash_seed;
    bool is_of_index = false;  // Such a shard may be made at any time, and the others at the start.
  };

  Shard(const Identity& identity, BlockPool& pool, KeptQuota& quota, const Clock& clock);

  ShardMutex& mutex() { return mutex_; }

  uint64_t last_cas() const { return last_cas_; }
  uint64_t next_cas();
  void raise_cas(uint64_t floor) { last_cas_ = std::max(last_cas_, floor); }

  // Returns the key's item, or null if it has none or the item has expired or was flushed.
  Item* find(const Key& key, UnixTime now);
  // Does the same, but returns a kept item even if it has expired.
  Item* find_stored(const Key& key, UnixTime now);
  bool is_gone(const Item& item, UnixTime now) const {
    return item.expiry <= now || cache_allocator_.is_flushed(item);
  }
  void note_read(Item& item, UnixTime now) const;

  // Only a ValueLoan calls these two.
  void add_loan(ValueLoan& loan) { loans_.push_back(&loan); }
  void remove_loan(ValueLoan& loan) noexcept { std::erase(loans_, &loan); }

  // Whether put() can overwrite `stored` where it is, and so needs no memory.
  static bool fits_in_place(const Item* stored, const Contents& contents, bool kept);

  // Stores an item in place of `stored`, which find_stored() returned for the key. Unless the item
  // fits in place, a MemoryDemand must have reserved for it.
  void put(const Key& key, Item* stored, const Contents& contents, uint64_t cas,
           const ItemAttributes& attributes, UnixTime now, Reservation& reservation) noexcept;
  // Changes the item's expiry, CAS and attributes, ends any lock, and leaves the value as it is.
  void touch(Item& item, UnixTime expiry, uint64_t cas, const ItemAttributes& attributes,
             UnixTime now) noexcept;
  void remove(uint64_t hash, Item& item, UnixTime now) noexcept;
  // Hides every cache item at once. sweep() frees their memory later.
  void flush() noexcept;

  // Gives an empty shard's last blocks back to the pool. No other call may follow.
  void release_memory();

  // Takes one step of Table::walk(), and skips items that have expired or were flushed.
  bool walk(TableCursor& cursor, const ItemVisitor& visit, bool visits_expired_kept_items) const;

  // Each of the next four cleans at most one segment, and returns false if it had nothing to do.

  // Compacts the most wasteful segment, if its waste class is at least `waste_class_min`.
  bool compact(uint8_t waste_class_min);
  // Compacts one segment of kept or of cache items, if that is cheap.
  bool compact_cheaply(bool kept, UnixTime now);
  // Takes `eviction_cost` credits from each item in the oldest segment, and evicts the items that
  // have too few. Returns how many items the segment had, or nothing if there is no segment.
  std::optional<size_t> age(EvictionCost eviction_cost, ProtectedKeys protected_keys);
  // Continues this second's search for expired and flushed items. It drops the cache items that it
  // finds, and adds the keys of the kept items to `expired_keys`.
  bool sweep(std::vector<KeyName>& expired_keys);

  const Statistics& statistics() const { return statistics_; }
  void count_declared_change() { ++statistics_.declared_changes; }

  // Some members of the table and the allocators need no lock. Their headers say which.
  Table& table() { return table_; }
  const Table& table() const { return table_; }
  const SegmentAllocator& allocator(bool kept) const {
    return kept ? kept_allocator_ : cache_allocator_;
  }
  // Returns the waste class of the segment that compact() would choose. It needs no lock.
  uint8_t worst_waste_class() const {
    return std::max(cache_allocator_.worst_waste_class(), kept_waste_class());
  }

 private:
  SegmentAllocator& allocator_for(bool kept) { return kept ? kept_allocator_ : cache_allocator_; }
  // A hole among kept items counts double, because eviction will never close it.
  uint8_t kept_waste_class() const {
    const uint8_t waste_class = kept_allocator_.worst_waste_class();
    return waste_class != 0 ? waste_class + 1 : 0;
  }
  void recall_loans_of(const Item& item) noexcept;
  void uncount_bytes(const Item& item);
  void count_reclaimed(const Item& item);
  void count_evicted(const Item& item);

  Item& append(const Key& key, Item* stored, const Contents& contents, bool kept,
               Reservation& reservation);
  void drop(uint64_t hash, Item& item);
  bool compact(SegmentAllocator& allocator, uint8_t waste_class_min, UnixTime now);
  void sweep_segment(Segment& segment, bool kept, UnixTime now, std::vector<KeyName>& expired_keys);
  size_t purge(Segment& segment, EvictionCost eviction_cost, UnixTime now,
               ProtectedKeys protected_keys = {});
  void move_survivors(SegmentAllocator& allocator, Segment& segment);

  // The members that every request writes come first, to share a cache line with the lock.
  alignas(64) ShardMutex mutex_;
  uint64_t last_cas_;
  Statistics statistics_;
  CreditPolicy policy_;
  UnixTime swept_at_ = 0;

  alignas(64) Table table_;
  const Clock& clock_;
  const Identity identity_;
  KeptQuota& quota_;
  alignas(64) SegmentAllocator cache_allocator_;
  SegmentAllocator kept_allocator_;
  std::vector<ValueLoan*> loans_;
};

}  // namespace saekin::storage
