#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "storage/table/memory_demand.h"
#include "storage/table/shard.h"

namespace saekin::storage {

// A map from an index key to the id of its one owner. Each entry is an item in a shard that belongs
// to the index, so a lookup is answered like any other get. The caller holds mutex().
//
// An entry has its owner's expiry. An expired entry stays until its owner is removed, or until
// another owner takes the key.
class UniqueIndex {
 public:
  // One transaction may add this many entries.
  static constexpr size_t additions_max = Table::inserts_max;

  UniqueIndex(Shard& entries, uint64_t hash_seed) : entries_(entries), hash_seed_(hash_seed) {}

  ShardMutex& mutex() { return entries_.mutex(); }
  // Expired entries are included.
  size_t size() const { return entries_.statistics().items; }
  // Returns how much of the kept quota the entries use.
  size_t bytes() const {
    constexpr size_t unstored_bytes = KeptQuota::charge_for_item(0, 0) - sizeof(Item);
    return entries_.statistics().item_bytes + size() * unstored_bytes;
  }
  Shard& shard() { return entries_; }

  // These two let a caller prefetch an entry. They need no lock.
  const Table& table() const { return entries_.table(); }
  Key key_of(std::string_view index_key) const {
    return {index_key, hash_key(index_key, hash_seed_)};
  }

  // Returns the entry, whose value is the owner's id, or null if there is none or it has expired.
  const Item* find(std::string_view index_key, UnixTime now) const;

  // Returns how much of the kept quota an entry uses.
  static ptrdiff_t entry_bytes(std::string_view index_key, std::string_view id);
  // Counts the memory for one add(), which is one of `additions` in the same transaction.
  void demand(std::string_view index_key, std::string_view id, size_t additions,
              MemoryDemand& demand) const;

  uint64_t next_cas() { return entries_.next_cas(); }
  // Gives the key to this owner, in place of any other. The memory must have been reserved, unless
  // the key has an owner whose id is as long.
  void add(std::string_view index_key, std::string_view id, UnixTime expiry, uint64_t cas,
           UnixTime now, Reservation& reservation) noexcept;
  // These two do nothing unless `id` owns the key.
  void set_expiry(std::string_view index_key, std::string_view id, UnixTime expiry,
                  UnixTime now) noexcept;
  void remove(std::string_view index_key, std::string_view id, UnixTime now) noexcept;

 private:
  Item* entry_owned_by(const Key& key, std::string_view id) const;

  Shard& entries_;
  const uint64_t hash_seed_;
};

}  // namespace saekin::storage
