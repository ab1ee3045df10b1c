// Reads of stored items. A read treats an expired item as absent, and never starts a transaction.
// It may change an item's access state, which is not data and is not journaled.

#pragma once

#include <cstdint>

#include "storage/engine/engine.h"
#include "storage/engine/operations.h"

namespace saekin::storage {

LockedItem get_item(Engine& engine, const Key& key, bool counts_as_read);

// This does not count as a read.
LockedItem get_item_or_tombstone(Engine& engine, const Key& key);

// This runs a transaction first, if the request creates, touches or locks the item.
Fetched fetch_item(Engine& engine, const Key& key, const Fetch& request);

// Sets AccessState::known_json, if the item is short and still has this value.
void note_valid_json(Engine& engine, const Key& key, std::string_view value);

// Ends a lock that Fetch::lock_seconds has set. `cas` must be the lock's.
Result unlock_item(Engine& engine, const Key& key, uint64_t cas);

}  // namespace saekin::storage
