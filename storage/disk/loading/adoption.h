#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "storage/disk/loading/headroom.h"
#include "storage/store.h"

namespace saekin::storage {

// What the rules have taken out of the store.
struct Adoption {
  std::vector<std::string> orphans;  // children whose record had gone before the stop
  size_t hand_written_lookups = 0;   // which agreed with their index
};

// Hands each replayed item to its rule, which builds the lookups. `old_rules` are those that the
// items were written under. If any breaks its rule, throws std::runtime_error that names them.
Adoption adopt_items(Store& store, Headroom& headroom, std::span<const std::string> old_rules);

}  // namespace saekin::storage
