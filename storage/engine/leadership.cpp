#include "storage/engine/leadership.h"

#include <algorithm>
#include <mutex>
#include <string>

#include "storage/engine/sequences.h"
#include "storage/engine/transaction.h"
#include "storage/journal/history.h"

namespace saekin::storage {

void begin_leading(Engine& engine, uint64_t cluster_id, Term term) {
  for (const Key& sequence : engine.rules.sequences()) {
    inherit_lease(engine, sequence);
  }
  const std::lock_guard lock(engine.control_mutex);
  const TermStart start{term, cluster_id, engine.journal->end()};
  const uint64_t cas = std::max(engine.clock.nanoseconds(), engine.shards.highest_cas());
  engine.journal->begin_term(start);

  std::string value;
  Transaction transaction(engine);
  transaction.include_all_shards();
  transaction.force_onto_disk();
  static_cast<void>(transaction.run([&](Plan& plan) {  // It cannot fail.
    plan.add(term_entry(start, value));
    plan.add(time_entry(plan.now, cas + cas_margin));
    return Result{Outcome::ok};
  }));
  engine.is_follower = false;
}

// Every shard is locked, so a removal of an expired item has either ended or will see the change.
void stop_leading(Engine& engine) {
  const std::lock_guard lock(engine.control_mutex);
  Transaction transaction(engine);
  transaction.include_all_shards();
  static_cast<void>(transaction.run([&](Plan& /*plan*/) {
    engine.is_follower = true;
    return Result{Outcome::ok};
  }));
}

}  // namespace saekin::storage
