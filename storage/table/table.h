#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "storage/base/key.h"
#include "storage/memory/block_pool.h"
#include "storage/table/item.h"

namespace saekin::storage {

// A shard's map from key to item: extendible hashing over pages of linearly probed slots.
//
// A page is one block of the pool. A full page splits and a sparse pair merges, so the table
// changes size by one block at a time. A slot keeps all the hash bits that the table uses, so
// neither step reads an item:
//
//   63               50 49            37 36                            0
//   | directory index  | home in page   | item's offset / 8, plus one   |    0 is an empty slot
//
// The caller holds the shard's lock, except where noted.
class Table {
 public:
  static constexpr unsigned address_bits = 37;
  static constexpr size_t memory_bytes_max = (size_t{1} << address_bits) * chunk_alignment;
  // make_room() can prepare for at most this many inserts.
  static constexpr size_t inserts_max = 4096;

  // Takes its first page from the pool. A pool that is still unused hands out zeroed blocks, which
  // take no memory until they are written.
  Table(BlockPool& pool, bool is_pool_unused);
  // Gives the pages back to the pool. No other call may follow.
  void release_pages();

  Item* find(const Key& key) const;

  // Whether the page for this hash must be split before a key is inserted there. `keys_in_all` is
  // how many keys will be inserted in the table before the next such check.
  bool needs_split(uint64_t hash, size_t keys_in_all) const;
  bool share_a_page(uint64_t hash, uint64_t other_hash) const;
  // Splits the page if it needs that, with one block from the reservation. Returns false if the
  // table can grow no further at this hash.
  bool make_room(uint64_t hash, size_t keys_in_all, Reservation& reservation);

  // The item's key must be absent, and room must have been made for it.
  void insert(uint64_t hash, const Item& item);
  // `from` is only compared, never read.
  void replace(uint64_t hash, const void* from, const Item& to);
  void erase(uint64_t hash, const Item& item);

  // Visits a few hundred items. Returns the next position, or nothing after the last item. A walk
  // starts at position 0. However the table changes between its steps, the walk visits no key
  // twice, and visits every key that is present throughout.
  std::optional<uint32_t> walk(uint32_t position, const ItemVisitor& visit) const;

  // These start loading the slot, and then the item, that find() will read. They need no lock.
  void prefetch_slot(uint64_t hash) const;
  void prefetch_item(uint64_t hash) const;

 private:
  using Slot = uint64_t;

  // A page of depth d holds the hashes that agree in the low d bits of their directory index, and
  // appears at every such index. Only the first of those entries keeps its count.
  struct Entry {
    Slot* slots;  // This is accessed atomically, because the prefetches take no lock.
    uint32_t count;
    uint32_t depth;
  };

  Entry& entry(size_t index) const { return directory_.load(std::memory_order_acquire)[index]; }
  size_t index_of(uint64_t hash) const;
  size_t first_index_of(uint64_t hash) const;
  Slot* slots_of(uint64_t hash) const;
  Slot make_slot(uint64_t hash, const void* item) const;
  Item* item_of(Slot slot) const;
  size_t position_of(uint64_t hash, const void* item) const;

  void place(Slot slot);
  void install_page(size_t first_index, uint32_t depth, Slot* slots, uint32_t count);
  void double_directory();
  void split(size_t first_index, Reservation& reservation);
  void merge_if_sparse(size_t first_index);

  BlockPool& pool_;
  // Doubling publishes the new directory before its size, and keeps the old ones, so that a
  // prefetch reads a live directory within its bounds.
  std::atomic<Entry*> directory_;
  std::atomic<size_t> directory_size_{1};
  std::vector<std::vector<Entry>> directories_;
};

}  // namespace saekin::storage
