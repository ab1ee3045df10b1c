// The schemas through which a running server goes from its rules to new ones.
//
// A record stores its index keys by the position of their index, so an index never moves. A new one
// takes a vacant position or a new one, and a removed one keeps its position until it is empty.

#pragma once

#include "storage/schema/schema.h"

namespace saekin::storage {

// Returns the wanted rules, with each index that `current` has too in its present position. The
// other wanted indexes get `state_of_new`, and those that are no longer wanted are retiring.
// `current` must have no proposed index.
Schema arrange_like(const Schema& current, Schema wanted, IndexState state_of_new);

// Returns the current rules with the proposed indexes of `arranged`. Throws std::runtime_error if
// one of those needs a kind of record that `current` lacks.
Schema with_proposed_indexes(Schema current, const Schema& arranged);

// Gives every index that is in the state `from` the state `to`.
Schema with_state(Schema schema, IndexState from, IndexState to);
bool has_state(const Schema& schema, IndexState state);

}  // namespace saekin::storage
