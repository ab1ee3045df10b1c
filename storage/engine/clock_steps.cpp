#include "storage/engine/clock_steps.h"

#include <algorithm>
#include <mutex>

#include "storage/engine/transaction.h"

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
