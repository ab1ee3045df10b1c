// An orphan is a listed child whose record has expired. A load skips expired items, so it can leave
// orphans behind.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/engine/plan.h"

namespace saekin::storage {

// Returns the keys of the orphans. `old_rules` are the rules under which the data was written, as
// describe_rules() gives them. In the default collection, the present rules do not matter.
std::vector<KeyName> find_orphans(Engine& engine, std::span<const std::string> old_rules);

// Returns false if the disk is too full to journal all the removals.
bool remove_orphans(Engine& engine, std::span<const KeyName> keys, Origin origin);

}  // namespace saekin::storage
