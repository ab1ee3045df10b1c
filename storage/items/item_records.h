// Lays items out as records of a log. The caller sets an item's expiry, CAS, usage and credit.

#pragma once

#include <cstddef>
#include <string_view>

#include "storage/items/item.h"
#include "storage/memory/block_pool.h"
#include "storage/memory/log.h"

namespace saekin::storage {

// The padded size of all the records that write_item() would allocate.
size_t item_footprint(std::string_view key, const Contents& contents);

// `reservation` must hold the blocks that the log needs for the item's footprint.
Item& write_item(Log& log, Reservation& reservation, std::string_view key,
                 const Contents& contents);

LooseItem make_loose_item(std::string_view key, const Contents& contents, uint64_t cas);

// Replaces the flags and body where they lie, which takes an item that has room for them.
bool can_rewrite(const Item& item, const Contents& contents);
void rewrite_item(Log& log, Item& item, std::string_view key, const Contents& contents);

void release_item(Log& log, Item& item);

// Repairs the links of a long body after one of its records has moved.
void relink(Record& moved);

}  // namespace saekin::storage
