// The memory that a change of the rules needs, and whether the store has it.

#pragma once

#include <cstddef>
#include <optional>

#include "storage/engine/engine.h"

namespace saekin::storage {

// Frees the blocks that Engine::install() needs for this table. Returns false if it cannot. The
// rules lock must be held alone, so that the blocks stay free.
bool make_room_for_indexes(Engine& engine, const RuleTable& next);

// Whether the proposed indexes must stop growing, so that clients' writes still fit.
bool must_stop_building(Engine& engine);
// Returns what the proposed indexes take so far.
size_t bytes_of_proposed_indexes(const Engine& engine);
// Returns a kind of record that has a proposed index, and that would then be over its quota.
std::optional<RuleNumber> find_outgrown_quota(const Engine& engine, const RuleTable& next);

}  // namespace saekin::storage
