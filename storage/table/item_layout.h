// Lays items out in chunks. The caller sets an item's expiry, CAS, access state and credit.

#pragma once

#include <cstddef>
#include <string_view>

#include "storage/memory/block_pool.h"
#include "storage/memory/segment_allocator.h"
#include "storage/table/item.h"

namespace saekin::storage {

// Returns the padded size of all the chunks that write_item() would allocate.
size_t item_footprint(const Key& key, const Contents& contents);

// `reservation` must hold the blocks that the allocator needs for the item's footprint.
Item& write_item(SegmentAllocator& allocator, Reservation& reservation, const Key& key,
                 const Contents& contents);

LooseItem make_loose_item(std::string_view name, const Contents& contents, uint64_t cas);

// rewrite_item() replaces the flags and the body in place. can_rewrite() says whether they fit.
bool can_rewrite(const Item& item, const Contents& contents);
void rewrite_item(SegmentAllocator& allocator, Item& item, const Key& key,
                  const Contents& contents);

void release_item(SegmentAllocator& allocator, Item& item);

// Repairs the links of a long body after one of its chunks has moved.
void relink(Chunk& moved);

}  // namespace saekin::storage
