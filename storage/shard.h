// The rules of a shard:
//
// - Its mutex covers its table, its log and every item in them. An Item pointer is good until the
//   mutex is released or the shard is next changed, since cleaning moves items.
// - Every item is in the table. Every change to one, short of noting its use, goes through put(),
//   mark(), set_expiry() or drop().
// - An item that has expired or been flushed is never returned, and is dropped when it is met.
// - A CAS value is the later of the clock's nanoseconds and the shard's last value, moved on to
//   the next number that ends in the shard's index. So none repeats, in any shard. A value that a
//   client chooses for an item has no bearing on the next.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "storage/clock.h"
#include "storage/items/credit_policy.h"
#include "storage/items/item.h"
#include "storage/items/table.h"
#include "storage/key.h"
#include "storage/memory/block_pool.h"
#include "storage/memory/log.h"
#include "storage/shard_mutex.h"
#include "storage/statistics.h"

namespace saekin::storage {

// The items whose keys hash to one lock. The caller holds mutex(), except where noted.
class Shard {
 public:
  // Compacting a segment in this class copies at most three bytes for each that it frees.
  static constexpr uint8_t cheap_waste_class = waste_class_of(block_bytes / 4);
  // And in this one, fifteen.
  static constexpr uint8_t costly_waste_class = waste_class_of(block_bytes / 16);

  struct Identity {
    size_t index;
    size_t shard_count;  // a power of two
    uint64_t hash_seed;
  };

  Shard(const Identity& identity, BlockPool& pool, const Clock& clock);

  ShardMutex& mutex() { return mutex_; }

  Item* find(const Key& key);
  void note_read(Item& item) const;

  // Stores `contents` in place of `present`, which is what find() returned for the key. If
  // `reservation` cannot get the blocks needed, changes no item and returns null.
  Item* put(const Key& key, Item* present, const Contents& contents, const Marks& marks,
            Reservation& reservation);
  // Gives the item a new CAS, and leaves its contents.
  void mark(Item& item, const Marks& marks);
  void set_expiry(Item& item, UnixTime expiry);
  void drop(uint64_t hash, Item& item);
  void flush();

  // A step of Table::walk(), which passes over items that are gone.
  std::optional<uint32_t> walk(uint32_t position, const Table::Visit& visit) const;

  // Each of these cleans at most one segment, and returns false if it had nothing to do.

  // Closes the holes in the most wasteful segment, if it is in `waste_class_min` or above.
  bool compact(uint8_t waste_class_min);
  // Charges each item in the oldest segment `toll` credits, and evicts those that cannot pay.
  bool age(uint8_t toll);
  // Continues this second's search for expired and flushed items.
  bool sweep();

  const Statistics& statistics() const { return statistics_; }

  // For the members of these that need no lock.
  const Table& table() const { return table_; }
  const Log& log() const { return log_; }

 private:
  bool is_gone(const Item& item) const {
    return item.expiry <= clock_.now() || log_.is_flushed(item);
  }
  uint64_t hash_of(const Item& item) const { return hash_key(item.key(), identity_.hash_seed); }
  uint64_t next_cas();
  void count_reclaimed(const Item& item);
  void count_evicted(const Item& item);

  Item* append(const Key& key, Item* present, const Contents& contents, Reservation& reservation);
  void purge(Segment& segment, uint8_t toll);
  void move_survivors(Segment& segment);

  // What every request writes comes first, to share a cache line with the lock.
  alignas(64) ShardMutex mutex_;
  uint64_t last_cas_;
  Statistics statistics_;
  CreditPolicy policy_;
  UnixTime swept_at_ = 0;

  alignas(64) Table table_;
  const Clock& clock_;
  const Identity identity_;
  alignas(64) Log log_;
};

}  // namespace saekin::storage
