// The commit path. Every change to the data goes through these steps:
//
// 1. Prepare, with nothing locked: the caller routes the keys and parses any JSON.
// 2. Lock the keys' shards, and then the indexes that the keys can affect. Read the clock once.
// 3. Plan: the caller checks its conditions and adds changes to a WriteBatch. The transaction adds
//    the cascades, derives the index changes and checks the constraints. No data has changed yet.
// 4. Reserve memory and journal space. If either is short, unlock, make room and go back to step 2.
//    Eviction and the disk therefore never run under these locks.
// 5. Commit: append the batch to the journal as one record, and apply it. This cannot fail.
//
// Every lock is held until the whole batch has been applied, so a reader needs only the lock of the
// one shard or index that it reads.

#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/base/outcome.h"
#include "storage/engine/hold_changes.h"
#include "storage/engine/index_changes.h"
#include "storage/engine/lock_set.h"
#include "storage/engine/plan.h"
#include "storage/schema/permit.h"

namespace saekin::storage {

class Cascade;

// One atomic change. One thread uses it, once, and must hold no shard's lock when it calls run().
class Transaction {
 public:
  explicit Transaction(Engine& engine, Origin origin = Origin::live)
      : engine_(engine), reservation_(engine.shards.pool()), plan_(engine, origin) {}

  // Before run(), name every key that the plan may read or change. A record includes its children.
  void include(const Key& key) {
    locks_.add(engine_.shards.index_of(key), engine_.shards.shard_of(key).mutex());
    if (key.kind == KeyKind::record || key.kind == KeyKind::child) {
      include_indexes_of(key);
    }
  }
  // Includes the records that a new value of this key refers to. Call include() first.
  void include_targets(const Key& key, const Extraction& extraction);
  // Includes what an IndexReader needs to answer the lookup.
  void include_lookup(const Key& key);
  void include_all_shards();
  // Makes room in the plan for this many changes, so that it need not allocate under the locks.
  void expect_changes(size_t count);
  // Call this if the plan will copy the key's value, with `added_bytes` more. It allocates the
  // memory for that now, because a large allocation makes a system call.
  void prepare_to_copy(const Key& key, size_t added_bytes);
  // Call this if the plan depends on the stored items. Making room will then not evict them.
  void protect_items() { protects_items_ = true; }
  // Refuses the plan if it cascades to a key that the permit does not allow.
  void limit_cascades(const Permit* permit) { permit_ = permit; }
  // Lets the commit succeed on a full disk. Only a delayed flush that has come due, and the start
  // of a term, may use this.
  void force_onto_disk() { is_forced_ = true; }

  // Calls `make_plan` with an empty Plan, and commits the changes that it adds. It may be called
  // several times. Returns its last result, or else the reason why nothing was committed.
  //
  // If the plan was committed, the locks are held until the transaction is destroyed. If an
  // exception is thrown, no data has changed.
  Result run(auto make_plan) {
    begin();
    Result result = make_plan(plan_);
    if (!finish(result)) {
      run_again(make_plan, result);
    }
    return result;
  }

  // Commits one change that names no item, such as a flush.
  Result commit(const Change& change);

  // Adds the cascades, derives the index changes and checks the constraints. run() does this after
  // `make_plan`, unless that has called it, and has then added only changes that no rule affects.
  //
  // If it returns false, the changes have been discarded, and `make_plan` must add no more. Either
  // `result` has the refusal, or the plan will be made again with more locks.
  bool apply_rules(Result& result);
  // Returns what apply_rules() has derived, or null if there was nothing to derive.
  const IndexChanges* index_changes() const { return index_changes_ ? &*index_changes_ : nullptr; }

  const std::vector<std::string>& keys_at_fault() const { return plan_.keys_at_fault; }

  UnixTime now() const { return plan_.now; }
  // After a commit with one key, hands over the lock of its shard and unlocks the rest.
  std::unique_lock<ShardMutex> release_shard() { return locks_.release_first(); }

 private:
  enum class Attempt : uint8_t {
    committed,
    over_quota,
    over_rule_quota,
    short_of_memory,
    short_of_disk_space
  };

  void begin() {
    engine_.shards.pool().prepare_to_grow_if_due();
    locks_.lock();
    plan_.now = engine_.clock.now();
  }

  // The changes of the plan, with their targets. Most plans have one change, and with that size as
  // a constant the compiler removes the loops over them.
  template <size_t Size>
  struct Changes {
    std::span<const Change, Size> batch;
    std::span<const Target, Size> targets;
  };

  // The loop is apart from run(), so that the usual first attempt builds its result in place.
  [[gnu::noinline]] void run_again(auto& make_plan, Result& result) {
    do {
      begin();
      result = make_plan(plan_);
    } while (!finish(result));
  }

  void include_index(RuleNumber rule);
  void include_indexes_of(const Key& key);
  void include_everything();
  Refusal check_rules(Cascade& cascade);
  bool finish(Result& result);
  Attempt try_commit_many();
  Attempt try_commit(auto changes);
  bool is_within_quota(auto changes) const;
  bool is_within_rule_quotas();
  bool unstages() const;
  bool reserve_memory(auto changes);
  void find_moved_items();
  DiskPriority disk_priority(std::span<const Change> batch) const;
  bool append_to_journal(auto changes);
  void note_sync_dependencies() const noexcept;
  void apply(auto changes) noexcept;
  bool prepare_retry(Attempt attempt, Result& result);
  bool make_room_in_memory();

  Engine& engine_;
  std::unique_lock<std::mutex> large_write_lock_;
  Reservation reservation_;
  bool meets_rules_ = false;       // A record or a child is included, even if it has no index.
  bool meets_references_ = false;  // An included record has a reference, or is the target of one.
  bool has_all_locks_ = false;
  bool needs_all_locks_ = false;
  bool is_forced_ = false;
  bool protects_items_ = false;
  uint8_t memory_attempts_ = 0;
  RuleNumber rule_over_quota_ = 0;
  const Permit* permit_ = nullptr;
  Position position_ = 0;
  Shard* shard_in_need_ = nullptr;  // The last attempt lacked memory in this shard.
  std::optional<IndexChanges> index_changes_;
  std::unique_ptr<HoldChanges> hold_changes_;
  Plan plan_;
  LockSet locks_;  // This comes last, so that it unlocks before any memory is freed.
};

}  // namespace saekin::storage
