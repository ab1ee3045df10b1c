#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/base/key.h"
#include "storage/memory/block_pool.h"
#include "storage/table/bucket.h"
#include "storage/table/cursor.h"
#include "storage/table/item.h"

namespace saekin::storage {

// A shard's map from key to item: extendible hashing over pages of buckets.
//
// A page is one block of the pool. A full page splits and a sparse pair merges, so the table
// changes size by one block at a time. Both steps hash the items' keys again, because a slot keeps
// only the tag. The table uses these bits of a hash:
//
//   39   32     29             10 9                  0
//   | tag |     | directory index | home bucket in page |
//
// The caller holds the shard's lock, except where noted.
class Table {
 public:
  static constexpr size_t memory_bytes_max = (size_t{1} << Bucket::address_bits) * chunk_alignment;
  // make_room() can prepare for at most this many inserts.
  static constexpr size_t inserts_max = 4096;

  // Takes its first page from the pool. A pool that is still unused hands out zeroed blocks, which
  // take no memory until they are written.
  Table(BlockPool& pool, uint64_t hash_seed, bool is_pool_unused);
  // Gives the pages back to the pool. No other call may follow.
  void release_pages();

  uint64_t hash_of(const Item& item) const {
    return hash_key(item.collection(), item.key(), hash_seed_);
  }
  Item* find(const Key& key) const;

  // Whether the page for this hash must be split before a key is inserted there. `keys_in_all` is
  // how many keys will be inserted in the table before the next such check.
  bool needs_split(uint64_t hash, size_t keys_in_all) const;
  bool share_a_page(uint64_t hash, uint64_t other_hash) const;
  // Splits the page if it needs that, with one block from the reservation. Returns false if the
  // table can grow no further at this hash.
  bool make_room(uint64_t hash, size_t keys_in_all, Reservation& reservation);
  // Splits pages until they can hold this many items in all. That is cheap while they are empty.
  void grow_for(size_t items);
  // Merges sibling pages whose items fit in one page.
  void shrink_to_fit();

  // The item's key must be absent, and room must have been made for it.
  void insert(uint64_t hash, const Item& item);
  // `from` is only compared, never read.
  void replace(uint64_t hash, const void* from, const Item& to);
  void erase(uint64_t hash, const Item& item);

  // Visits a few hundred items, and advances the cursor. Returns false after the last item.
  // However the table changes between its steps, the walk visits no key twice, and visits every key
  // that is present throughout.
  bool walk(TableCursor& cursor, const ItemVisitor& visit) const;

  // These start loading the bucket, and then the item, that find() will read. They need no lock.
  void prefetch_bucket(uint64_t hash) const;
  void prefetch_item(uint64_t hash) const;

 private:
  // A page of depth d holds the hashes that agree in the low d bits of their directory index, and
  // appears at every such index. Only the first of those entries keeps its count.
  struct Entry {
    Bucket* buckets;  // This is accessed atomically, because the prefetches take no lock.
    uint32_t count;
    uint32_t depth;
  };
  struct SlotPosition {
    size_t bucket;
    size_t slot;
  };

  Entry& entry(size_t index) const { return directory_.load(std::memory_order_acquire)[index]; }
  bool is_first_of_its_page(size_t index) const { return index >> entry(index).depth == 0; }
  size_t index_of(uint64_t hash) const;
  size_t first_index_of(uint64_t hash) const;
  Bucket* buckets_of(uint64_t hash) const;
  uint64_t address_of(const void* item) const;
  Item* item_at(uint64_t address) const;
  SlotPosition position_of(uint64_t hash, const void* item) const;

  const Entry& page_at(uint32_t walk_position) const;
  const Item** collect(const Entry& page, uint32_t tags_skipped, uint32_t tags,
                       const Item** items) const;
  void insert_all(std::span<const Item* const> items);
  void install_page(size_t first_index, uint32_t depth, Bucket* buckets, uint32_t count);
  void double_directory();
  void split(size_t first_index, Reservation& reservation);
  void merge(size_t first_index, size_t count_max);

  BlockPool& pool_;
  // Doubling publishes the new directory before its size, and keeps the old ones, so that a
  // prefetch reads a live directory within its bounds.
  std::atomic<Entry*> directory_;
  std::atomic<size_t> directory_size_{1};
  const uint64_t hash_seed_;
  std::vector<std::vector<Entry>> directories_;
};

}  // namespace saekin::storage
