// Changes to the scopes and collections. Each commits the whole new list as one entry.
#pragma once

#include <absl/functional/function_ref.h>

#include <memory>

#include "storage/engine/plan.h"

namespace saekin::storage {

// It is given a copy of the list to change.
using CollectionChange = absl::FunctionRef<CollectionFault(Collections&)>;

std::shared_ptr<const Collections> current_collections(Engine& engine);

// Refuses a change that would drop a declared collection.
CollectionFault change_collections(Engine& engine, CollectionChange change);

// Creates the declared collections that are missing, and gives them any declared maxTTL. Throws
// std::runtime_error if it cannot.
void create_declared_collections(Engine& engine);

// Gives a store that is being loaded the list that its folder has.
void restore_collections(Engine& engine, const Collections& collections);

}  // namespace saekin::storage
