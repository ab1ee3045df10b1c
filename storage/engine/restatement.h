// To restate something is to journal it again as it is now, without changing it. A load then no
// longer needs its earlier entries. Each function returns false if the disk is too full.

#pragma once

#include "storage/engine/engine.h"

namespace saekin::storage {

// Does nothing if the key has no item.
bool restate_item(Engine& engine, const Key& key);
// Restates the rules, the collections, the sequences with their leases, and the pending flush.
bool restate_engine(Engine& engine);

}  // namespace saekin::storage
