#include "storage/engine/transaction.h"

#include <algorithm>
#include <utility>

#include "storage/base/causes.h"
#include "storage/base/xattrs.h"
#include "storage/engine/apply.h"
#include "storage/engine/cascade.h"
#include "storage/engine/operations.h"
#include "storage/engine/tallies.h"
#include "storage/schema/staging.h"
#include "storage/table/item_layout.h"
#include "storage/table/memory_demand.h"

namespace saekin::storage {
namespace {

// Other writes can take the memory that a write has just freed, so it tries several times.
constexpr uint8_t memory_attempts_max = 8;
// Indexes are locked after all the shards.
constexpr size_t first_index_rank = size_t{1} << shard_bits_max;

}  // namespace

void Transaction::include_index(RuleNumber rule) {
  locks_.add(first_index_rank + rule, engine_.rule_data[rule].index_mutex());
}

[[gnu::noinline, gnu::flatten]] void Transaction::include_indexes_of(const Key& key) {
  if (plan_.origin == Origin::replay || plan_.origin == Origin::compaction) {
    return;
  }
  const Rule& rule = engine_.rules[key.rule];
  if (key.kind == KeyKind::child) {
    include_index(key.rule);
  } else {
    std::ranges::for_each(rule.dependent_rules, [this](RuleNumber each) { include_index(each); });
  }
  const bool was_checked =
      plan_.origin == Origin::stream || (plan_.origin == Origin::reindex && !engine_.proposal);
  meets_references_ |= !was_checked && (rule.has_references || !rule.references_to_it.empty());
  meets_rules_ = true;
}

[[gnu::noinline]] void Transaction::include_targets(const Key& key, const Extraction& extraction) {
  if (!meets_references_ || key.kind != KeyKind::record) {
    return;
  }
  const auto include_target = [this](RuleNumber /*reference*/, const Key& target) {
    Shard& shard = engine_.shards.shard_of(target);
    shard.table().prefetch_bucket(target.hash);
    locks_.add(engine_.shards.index_of(target), shard.mutex());
  };
  for_each_target(engine_.rules, key.rule, extraction.encoded_keys, include_target);
  if (const std::string_view note = staging_note_in(extraction.encoded_keys); !note.empty()) {
    for_each_target(engine_.rules, key.rule, staged_keys_in(note), include_target);
  }
}

// A follow, a list of children and a later page can read a record, whose shard is not known yet.
void Transaction::include_lookup(const Key& key) {
  if (key.kind == KeyKind::follow || key.kind == KeyKind::child_list || key.kind == KeyKind::page) {
    include_everything();
  } else {
    include_index(key.rule);
  }
}

[[gnu::noinline]] void Transaction::include_everything() {
  include_all_shards();
  for (size_t rule = 0; rule < engine_.rule_data.size(); ++rule) {
    if (engine_.rule_data[rule].unique || engine_.rule_data[rule].lists) {
      include_index(static_cast<RuleNumber>(rule));
    }
  }
  has_all_locks_ = true;
}

void Transaction::include_all_shards() {
  const auto shards = engine_.shards.all();
  for (size_t index = 0; index < shards.size(); ++index) {
    locks_.add(index, shards[index]->mutex());
  }
}

[[gnu::noinline]] void Transaction::prepare_to_copy(const Key& key, size_t added_bytes) {
  Shard& shard = engine_.shards.shard_of(key);
  std::unique_lock lock(shard.mutex());
  const Item* const item = shard.table().find(key);
  const size_t bytes = item != nullptr ? item->value_bytes() + added_bytes : 0;
  lock.unlock();
  plan_.scratch.reserve(bytes + bytes / 8);  // Other writes may lengthen the value in the meantime.
}

void Transaction::expect_changes(size_t count) {
  plan_.batch.reserve(count);
  plan_.targets.reserve(count);
}

[[gnu::noinline]] Result Transaction::commit(const Change& change) {
  return run([&](Plan& plan) {
    plan.add(change);
    return Result{Outcome::ok};
  });
}

// Commits the plan, or replaces `result` with the reason why that is impossible. Returns false if
// the plan must be made again.
bool Transaction::finish(Result& result) {
  if (meets_rules_ && !index_changes_) {
    apply_rules(result);
  }
  if (plan_.batch.empty()) {
    if (!std::exchange(needs_all_locks_, false)) {
      return true;
    }
    locks_.unlock();
    include_everything();
    plan_.clear();
    return false;
  }
  const Attempt attempt = plan_.batch.size() == 1
                              ? try_commit(Changes<1>{std::span(plan_.batch).first<1>(),
                                                      std::span(plan_.targets).first<1>()})
                              : try_commit_many();
  return attempt == Attempt::committed || !prepare_retry(attempt, result);
}

[[gnu::noinline]] Transaction::Attempt Transaction::try_commit_many() {
  return try_commit(Changes<std::dynamic_extent>{plan_.batch, plan_.targets});
}

Transaction::Attempt Transaction::try_commit(auto changes) {
  if (plan_.origin == Origin::compaction) {
    return append_to_journal(changes) ? Attempt::committed : Attempt::short_of_disk_space;
  }
  const bool is_derived = plan_.origin == Origin::stream || plan_.origin == Origin::reindex;
  const bool is_journaled =
      engine_.journal != nullptr && !is_derived && plan_.origin != Origin::purge;
  if (!is_within_quota(changes) && !is_derived && !unstages()) {
    return Attempt::over_quota;
  }
  if (engine_.rules.has_quotas() && !is_within_rule_quotas()) {
    return Attempt::over_rule_quota;
  }
  // Checking this early avoids evicting items for a write that will be refused anyway.
  if (is_journaled && engine_.journal->is_full() &&
      disk_priority(changes.batch) == DiskPriority::normal) {
    return Attempt::short_of_disk_space;
  }
  if (!reserve_memory(changes)) {
    return Attempt::short_of_memory;
  }
  if (is_journaled && !append_to_journal(changes)) {
    return Attempt::short_of_disk_space;
  }
  apply(changes);
  if (engine_.proposal) [[unlikely]] {
    report_to_proposal(plan_);
  }
  return Attempt::committed;
}

[[gnu::noinline]] bool Transaction::apply_rules(Result& result) {
  if (!meets_rules_ || plan_.batch.empty()) {
    return true;
  }
  if (meets_references_ && !has_all_locks_ && Cascade::needs_all_locks(plan_)) {
    needs_all_locks_ = true;
    plan_.discard_changes();
    return false;
  }
  Cascade cascade(plan_);
  const Refusal refusal = check_rules(cascade);
  const auto cascaded_keys = static_cast<uint32_t>(cascade.added_removals());
  if (refusal) {
    result = refuse(*refusal.cause, refusal.rule);
    plan_.discard_changes();
  }
  result.cascaded_keys = cascaded_keys;
  return !refusal;
}

Refusal Transaction::check_rules(Cascade& cascade) {
  if (const Refusal refusal = plan_.origin == Origin::live ? cascade.add_removals() : Refusal()) {
    return refusal;
  }
  if (const Refusal refusal = permit_ != nullptr ? cascade.check_removals(*permit_) : Refusal()) {
    return refusal;
  }
  if (const Refusal refusal = meets_references_ ? cascade.check_references() : Refusal()) {
    return refusal;
  }
  const Refusal refusal = index_changes_.emplace(plan_).check_constraints();
  if (refusal || !HoldChanges::are_needed(plan_)) {
    return refusal;
  }
  hold_changes_ = std::make_unique<HoldChanges>(plan_);
  const bool is_new =
      plan_.origin == Origin::live || (plan_.origin == Origin::reindex && engine_.proposal);
  return is_new ? hold_changes_->check() : Refusal();
}

// A sequence is exempt, so that a full server can still issue ids.
bool Transaction::is_within_quota(auto changes) const {
  ptrdiff_t growth = index_changes_ ? index_changes_->kept_growth() : 0;
  for (size_t index = 0; index < changes.batch.size(); ++index) {
    if (const Target& target = changes.targets[index]; target.key.kind != KeyKind::sequence) {
      growth += kept_growth_of(changes.batch[index], target);
    }
  }
  return engine_.shards.quota().admits(growth);
}

[[gnu::noinline]] bool Transaction::is_within_rule_quotas() {
  const std::optional<RuleNumber> rule =
      plan_.origin == Origin::live ? find_exceeded_quota(plan_) : std::nullopt;
  rule_over_quota_ = rule.value_or(0);
  return !rule || unstages();
}

// Whether the plan replaces a staged change with its result, which the quota must not stop. The
// item shrinks, and only its index entries can grow.
[[gnu::noinline]] bool Transaction::unstages() const {
  const Item* const stored = plan_.targets.front().stored;
  const Contents& contents = plan_.batch.front().contents;
  return stored != nullptr && stored->has_xattrs() &&
         contents.value.size() <= stored->xattrs_bytes() &&
         find_xattr(stored->xattrs(), staging_xattr) && !find_xattr(contents.xattrs, staging_xattr);
}

bool Transaction::reserve_memory(auto changes) {
  MemoryDemand demand;
  for (size_t index = 0; index < changes.batch.size(); ++index) {
    const Change& change = changes.batch[index];
    const auto& [key, shard, stored] = changes.targets[index];
    const bool kept = change.attributes.kept;
    if (change.writes_value() && !Shard::fits_in_place(stored, change.contents, kept)) {
      demand.add_item(*shard, kept, item_footprint(key, change.contents));
      if (stored == nullptr) {
        demand.add_key(shard->table(), key.hash,
                       std::min(changes.batch.size(), steps_per_batch_max));
      }
    }
  }
  if (index_changes_) {
    index_changes_->add_to(demand);
    if (hold_changes_) {
      hold_changes_->add_to(demand);
    }
  }
  if (demand.empty()) {
    return true;
  }
  if (demand.reuse_holes(plan_.now)) {
    find_moved_items();
  }
  shard_in_need_ = demand.first_shard();

  // With -M, a few blocks are spare. They are for a counter that gains a digit, and for a deletion
  // that moves a group in a ranking. Once a spare block has been opened, any other write would fit
  // in it too. To prevent that, such a write must then also be able to reserve a free block.
  const bool may_use_spare = (plan_.updates_counter && changes.batch.size() == 1) ||
                             plan_.origin != Origin::live ||
                             std::ranges::all_of(changes.batch, &Change::may_use_reserve);
  reservation_.allow_spare_blocks(may_use_spare);
  if (engine_.shards.pool().lacks_spare() && !may_use_spare && shard_in_need_ != nullptr) {
    demand.add_blocks(1);
  }
  return demand.reserve(reservation_);
}

[[gnu::noinline]] void Transaction::find_moved_items() {
  for (Target& target : plan_.targets) {
    if (target.stored != nullptr) {
      target.stored = target.shard->table().find(target.key);
    }
  }
}

DiskPriority Transaction::disk_priority(std::span<const Change> batch) const {
  if (plan_.origin == Origin::compaction) {
    return DiskPriority::compaction;
  }
  if (!std::ranges::all_of(batch, &Change::may_use_reserve)) {
    return DiskPriority::normal;
  }
  return is_forced_ ? DiskPriority::forced : DiskPriority::deletion;
}

// Reserving the journal's space is the last thing that can fail.
[[gnu::noinline, gnu::flatten]] bool Transaction::append_to_journal(auto changes) {
  JournalReservation space = engine_.journal->reserve(changes.batch, disk_priority(changes.batch));
  if (!space) {
    return false;
  }
  position_ = std::move(space).append(changes.batch);
  if (engine_.sync_dependencies->covers_every_change() && plan_.origin != Origin::compaction) {
    note_sync_dependencies();
  }
  return true;
}

void Transaction::note_sync_dependencies() const noexcept {
  SyncDependencies& dependencies = *engine_.sync_dependencies;
  for (const Target& target : plan_.targets) {
    if (target.shard != nullptr) {
      dependencies.note_key(target.key, position_);
    } else if (const Change::Kind kind = plan_.batch.back().kind;
               kind == Change::Kind::time || kind == Change::Kind::collections ||
               kind == Change::Kind::catalog) {
      dependencies.note_change_to_all(position_);
    } else {
      dependencies.note_flush(position_);
    }
  }
  if (index_changes_) {
    index_changes_->note_in(dependencies, position_);
  }
}

void Transaction::apply(auto changes) noexcept {
  for (size_t index = 0; index < changes.batch.size(); ++index) {
    const Change& change = changes.batch[index];
    if (change.changes_item()) {
      apply_to_item(plan_, change, changes.targets[index], reservation_);
    } else {
      apply_to_engine(plan_, change, changes.targets[index], position_);
    }
  }
  if (index_changes_) {
    if (hold_changes_) {
      hold_changes_->add(reservation_);
    }
    index_changes_->apply(reservation_);
    if (hold_changes_) {
      hold_changes_->remove();
    }
  }
}

// Unlocks, and tries to supply what the attempt lacked. If it cannot, it puts the failure in
// `result` and returns false.
[[gnu::noinline]] bool Transaction::prepare_retry(Attempt attempt, Result& result) {
  hold_changes_.reset();
  locks_.unlock();
  Reclaimer& reclaimer = engine_.shards.reclaimer();
  const bool may_try_again =
      attempt == Attempt::short_of_disk_space || ++memory_attempts_ < memory_attempts_max;
  if (attempt == Attempt::over_quota && !(may_try_again && reclaimer.make_room_in_quota())) {
    result = refuse(causes::full);
    return false;
  }
  if (attempt == Attempt::over_rule_quota) {
    result = refuse(causes::over_quota, &engine_.tallies[rule_over_quota_]);
    return false;
  }
  if (attempt == Attempt::short_of_memory && !(may_try_again && make_room_in_memory())) {
    result = {Outcome::no_memory};
    return false;
  }
  if (attempt == Attempt::short_of_disk_space &&
      !engine_.journal->make_room(plan_.batch, disk_priority(plan_.batch))) {
    result = refuse(causes::no_disk_space);
    return false;
  }
  index_changes_.reset();
  plan_.clear();
  return true;
}

bool Transaction::make_room_in_memory() {
  Reclaimer& reclaimer = engine_.shards.reclaimer();
  if (!large_write_lock_) {
    large_write_lock_ = reclaimer.wait_if_large(reservation_);
  }
  absl::InlinedVector<uint64_t, 1> protected_hashes;
  for (const Target& target : plan_.targets) {
    if (protects_items_ && target.stored != nullptr) {
      protected_hashes.push_back(target.key.hash);
    }
  }
  return reclaimer.make_room(shard_in_need_, reservation_, protected_hashes);
}

}  // namespace saekin::storage
