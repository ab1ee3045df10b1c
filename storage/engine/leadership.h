// In a cluster, only the leader's store makes changes of its own, and only its clock runs. A
// follower's clock moves with the `time` entries in the journal. Otherwise a follower could expire
// a record that the leader has touched.

#pragma once

#include "storage/engine/engine.h"

namespace saekin::storage {

// Journals the start of the term, and lets the store make changes. The store must have applied its
// whole journal. CAS values and sequences go on above all that an earlier leader may have issued.
void begin_leading(Engine& engine, uint64_t cluster_id, Term term);
// After this, the clock and the sweeps add nothing to the journal.
void stop_leading(Engine& engine);

}  // namespace saekin::storage
