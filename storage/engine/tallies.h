// Counts the items and the memory of each rule and each collection, and holds a rule to its quota.

#pragma once

#include <cstdint>
#include <optional>

#include "storage/engine/plan.h"

namespace saekin::storage {

// Call this for a declared key, just before the change is applied.
void tally_declared_change(const Plan& plan, const Change& change, const Target& target) noexcept;

struct ShardSize {
  uint64_t items;
  uint64_t bytes;
};
inline ShardSize size_of(const Shard& shard) {
  return {shard.statistics().items, shard.statistics().item_bytes};
}
// Adds what a change has done to its shard to the tally of a named collection.
void tally_in_collection(const Engine& engine, CollectionId collection, ShardSize before,
                         ShardSize after) noexcept;
// A list of collections that was decoded starts with empty tallies.
void carry_tallies_over(const Collections& from, const Collections& to) noexcept;

// Returns the record or the kept prefix whose items the plan would grow beyond its quota. Writes
// that are admitted at the same moment, and their index entries, may pass the quota a little.
std::optional<RuleNumber> find_exceeded_quota(const Plan& plan);

}  // namespace saekin::storage
