#pragma once

#include <span>

#include "storage/base/outcome.h"
#include "storage/engine/engine.h"

namespace saekin::storage {

// Commits a batch that the cluster's leader has committed, and that is in this node's journal
// already. The batches must come in the leader's order. The clock then stands where the leader's
// did, so the same index changes follow from each.
//
// A cache item that does not fit counts as evicted. Any other failure changes nothing, and means
// that this node cannot follow: it has too little memory, or its data differs from the leader's.
Result commit_streamed_batch(Engine& engine, std::span<const Change> batch);

}  // namespace saekin::storage
