// A lookup is a key whose value the server computes from an index. No client can change one.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/engine/engine.h"
#include "storage/engine/index_reader.h"
#include "storage/engine/operations.h"

namespace saekin::storage {

// The caller checks that the permit allows the key. This checks the records that it leads to.
LockedItem read_lookup(Engine& engine, const Key& key, const Permit* permit = nullptr);
// Does the same within a transaction, which holds the locks.
LockedItem read_planned_lookup(const IndexReader& reader, const Key& key);

// These two change nothing. They accept a request that would change nothing either, so that a
// program that maintains a unique lookup by hand keeps working.
Result write_lookup(Engine& engine, const Key& key, const Write& request);
Result remove_lookup(Engine& engine, const Key& key);

// Whether `value`, which a client stored under the key before it became a lookup, says nothing that
// the server's own answer lacks.
bool agrees_with_lookup(Engine& engine, const Key& key, std::string_view value);

// Returns the id of the record that owns this key of a unique index.
std::optional<std::string> owner_of(Engine& engine, RuleNumber rule, std::string_view index_key);

}  // namespace saekin::storage
