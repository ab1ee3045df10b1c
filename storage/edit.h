#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "storage/json/operations.h"
#include "storage/store.h"

namespace saekin::storage {

// Mutations of one item's JSON, which all happen or none does.
struct Edit {
  std::span<const json::Mutation> mutations;  // at least one
  // The item that it makes, with the mode set, add or replace. The value is unused.
  Write write;
  bool keeps_flags = true;
};

struct [[nodiscard]] Edited {
  Result result;
  // One for each mutation that was tried. If the last has a fault, the outcome is `invalid`.
  std::vector<json::Answer> answers{};
  size_t bytes_read = 0;
};

// JSON is never parsed under a lock, so this is a read and a compare-and-swap, and rules see an
// ordinary write. If other writers keep coming between the two, it gives up as `contended`.
Edited edit_item(Store& store, const Key& key, const Edit& edit);

}  // namespace saekin::storage
