// A sequence is a counter that never issues a number twice. Its item holds the last number issued.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/engine/engine.h"
#include "storage/engine/operations.h"

namespace saekin::storage {

// A sequence's item always has the same size, so that a full server can still add a digit. This
// returns the padding that follows the digits. It takes the place of a record's index keys, which
// no client sees.
std::string_view padding_for(std::string_view digits);

// A write can only raise a sequence.
Result write_sequence(Engine& engine, const Key& key, const Write& request);
Result count_sequence(Engine& engine, const Key& key, const Count& request);

// Checks the item that a load has stored under the key, and stores it in a sequence's form.
Result rebuild_sequence(Engine& engine, const Key& key);

// Returns the limit that has been journaled for the sequence in this run, if there is one.
std::optional<uint64_t> lease_limit_of(Engine& engine, const Key& key);
// Makes a new leader go on from the limit that an earlier one has journaled.
void inherit_lease(Engine& engine, const Key& key);
// Gives back the unused part of the lease, so that a clean stop leaves no gap in the numbers.
void end_lease(Engine& engine, const Key& key);

}  // namespace saekin::storage
