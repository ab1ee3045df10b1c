#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "storage/base/clock.h"
#include "storage/base/key.h"
#include "storage/memory/block_pool.h"
#include "storage/memory/kept_quota.h"
#include "storage/table/cursor.h"
#include "storage/table/reclaimer.h"
#include "storage/table/shard.h"

namespace saekin::storage {

// The shards and the memory that they share. Thread-safe. The members that visit shards lock them
// one at a time, so their caller must hold no shard's lock.
class ShardSet {
 public:
  struct Config {
    size_t memory_bytes;
    size_t memory_bytes_ceiling;
    uint64_t hash_seed;
    Reclaimer::Policy reclaiming;
  };

  ShardSet(const Config& config, const Clock& clock);

  // These add and remove a shard that an index uses for its entries. Call them only while the
  // RulesLock is held alone. The first needs a free block, and the second an empty shard.
  Shard& add_index_shard();
  void remove_index_shard(Shard& shard);

  // Returns the shards that hold clients' keys, in the order in which they are locked.
  std::span<const std::unique_ptr<Shard>> all() const { return shards_; }
  size_t index_of(const Key& key) const { return (key.hash >> shard_shift) & (shard_count_ - 1); }
  Shard& shard_of(const Key& key) const { return *shards_[index_of(key)]; }

  // Starts loading the memory that operations on these keys will read. It takes no lock.
  void prefetch(std::span<const Key> keys) const;
  static constexpr size_t prefetch_batch_size = 32;  // More keys at once gain nothing.
  // Visits the next few hundred items, with their shard locked. Returns false after the last.
  bool walk(Cursor& cursor, const ItemVisitor& visit, bool visits_expired_kept_items = false) const;
  Statistics statistics() const;

  // Returns the highest CAS value that any shard has chosen.
  uint64_t highest_cas() const;
  void raise_cas(uint64_t floor);

  // Returns the lowest memory limit that suits the number of shards and the kept items.
  size_t memory_bytes_floor() const;
  void set_memory_bytes(size_t bytes);

  BlockPool& pool() { return pool_; }
  KeptQuota& quota() { return quota_; }
  Reclaimer& reclaimer() { return reclaimer_; }

 private:
  const uint64_t hash_seed_;
  const size_t shard_count_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::vector<std::unique_ptr<Shard>> index_shards_;
  Shards every_shard_;  // These are `shards_`, followed by `index_shards_`.
  const Clock& clock_;
  BlockPool pool_;
  KeptQuota quota_;
  Reclaimer reclaimer_;
};

}  // namespace saekin::storage
