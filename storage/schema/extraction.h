// Finds the index keys of a record in its JSON.

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/base/outcome.h"
#include "storage/schema/index_keys.h"

namespace saekin::storage {

// The index keys of a value, or the reason why the value cannot be a record.
struct Extraction {
  std::string encoded_keys{};
  uint16_t bytes_saved_by_packing = 0;
  const Cause* cause = nullptr;
  const Cause* staging_cause = nullptr;  // The value is valid, but the staged one is not.
  std::optional<size_t> index_at_fault{};
  // The value is valid, but it or the staged one breaks this proposed index, and has no key in it.
  const Cause* proposed_cause = nullptr;
  size_t proposed_index = 0;
  // In each of these indexes, a name in this field met an array, and probably lacks a `*` before
  // it.
  std::vector<std::pair<size_t, const Field*>> fields_that_met_arrays{};
};

Extraction extract_index_keys(std::string_view text, std::span<const IndexSchema> indexes);

}  // namespace saekin::storage
