#include "storage/engine/leadership.h"

#include <algorithm>
#include <mutex>
#include <string>

#include "storage/engine/sequences.h"
#include "storage/engine/transaction.h"
#include "storage/journal/history.h"

namespace saekin::storage {
namespace {

// Every shard is locked for a step of the clock, so no change that read the old time can follow it
// in the journal.
Result commit_time(Engine& engine, TimePoint now) {
  const auto nanoseconds = static_cast<uint64_t>(now.time_since_epoch().count());
  const Change time =
      time_entry(Clock::to_unix_time(now), std::max(nanoseconds, engine.shards.highest_cas()));
  Transaction transaction(engine);
  transaction.include_all_shards();
  return transaction.commit(time);
}

}  // namespace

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

void advance_engine_clock(Engine& engine, TimePoint now) {
  const std::lock_guard lock(engine.control_mutex);
  if (engine.is_follower) {
    return;
  }
  if (engine.flush_at <= Clock::to_unix_time(now)) {
    Transaction transaction(engine);
    transaction.include_all_shards();
    transaction.force_onto_disk();
    static_cast<void>(transaction.commit({.kind = Change::Kind::flush}));  // It cannot fail.
  }
  // If the disk has no room even for the entry, the clock waits.
  if (!engine.is_replicated || commit_time(engine, now).outcome == Outcome::ok) {
    engine.clock.advance_to(now);
  }
}

}  // namespace saekin::storage
