// Removals that no client has asked for by key.

#pragma once

#include <string>
#include <vector>

#include "storage/base/outcome.h"
#include "storage/engine/plan.h"

namespace saekin::storage {

// Removes what is stored under the key, even if no client can see it.
Result remove_stored(Engine& engine, const Key& key, Origin origin);
// Removes the key's item, unless it is kept or locked.
void remove_cache_item(Engine& engine, const Key& key);

// Removes those of the kept items that are still expired, with their index entries and children.
// After a few milliseconds of work, it leaves the rest in `keys`. If the disk is full, it drops
// them, and a later sweep finds them again. A follower drops them all, and leaves them to its
// leader.
void remove_expired(Engine& engine, std::vector<KeyName>& keys);

// Removes every cache item that is present at the time `when`, or at once if that time has come. It
// replaces a flush that is still pending.
Result flush_cache(Engine& engine, UnixTime when);

}  // namespace saekin::storage
