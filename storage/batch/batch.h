// A batch is several steps that a client writes as the value of one key. They commit as one
// transaction, together with their result, which becomes the key's item.
//
// The result of a batch that has written is a kept item, and its CAS is a digest of the batch's
// text. That is all that a retry needs, and it survives a crash like any other item.

#pragma once

#include "storage/engine/engine.h"
#include "storage/engine/operations.h"
#include "storage/schema/permit.h"

namespace saekin::storage {

// Answers a write to a batch's key. The result's `created` is false for a retry, which runs
// nothing.
Result run_batch(Engine& engine, const Key& key, const Write& request, const Permit* permit);
// Does the same for a batch so large that the caller has not kept its text.
Result refuse_oversized_batch(Engine& engine, const Key& key, const Write& request);

}  // namespace saekin::storage
