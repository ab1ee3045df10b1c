#include "storage/store.h"

#include <algorithm>
#include <mutex>

#include "storage/batch/batch.h"
#include "storage/engine/abandoned_sweep.h"
#include "storage/engine/clock_steps.h"
#include "storage/engine/collection_changes.h"
#include "storage/engine/commands.h"
#include "storage/engine/declared_keys.h"
#include "storage/engine/dropped_sweep.h"
#include "storage/engine/lookups.h"
#include "storage/engine/prefetcher.h"
#include "storage/engine/reads.h"
#include "storage/engine/removal.h"
#include "storage/engine/rule_changer.h"
#include "storage/schema/catalog.h"

namespace saekin::storage {
namespace {

Result change(Engine& engine, const Key& key, const auto& request) {
  return key.is_declared() ? change_declared(engine, key, request)
                           : run_command(engine, key, request);
}

Result write_to(Engine& engine, const Key& key, const Write& request, const Permit* permit) {
  if (!key.is_declared()) {
    return run_command(engine, key, request);
  }
  return key.kind == KeyKind::batch ? run_batch(engine, key, request, permit)
                                    : change_declared(engine, key, request, permit);
}

}  // namespace

struct Store::Sweeps {
  DroppedSweep dropped;
  AbandonedSweep abandoned;
};

Store::Store(const StoreConfig& config)
    : engine_(std::make_unique<Engine>(config, remove_expired)),
      rule_changer_(std::make_unique<RuleChanger>(*engine_)),
      sweeps_(std::make_unique<Sweeps>()) {}

Store::~Store() = default;

Key Store::key(std::string_view bytes) const {
  return engine_->rules.route(bytes);
}

Key Store::key(CollectionId collection, std::string_view bytes) const {
  return engine_->rules.route(collection, bytes);
}

void Store::prefetch(std::span<const Key> keys) const {
  static_assert(prefetch_batch_size == ShardSet::prefetch_batch_size);
  if (std::ranges::none_of(keys, &Key::is_lookup)) {
    return engine_->shards.prefetch(keys);
  }
  Prefetcher prefetcher(*engine_);
  std::ranges::for_each(keys, [&](const Key& key) { prefetcher.add(key); });
  prefetcher.finish();
}

// The hot paths are flattened, because GCC otherwise stops inlining them as the program grows.
// Their rare steps are marked `noinline`, which keeps the flattened code small.
[[gnu::flatten]] LockedItem Store::get(const Key& key, const Permit* permit) {
  return key.is_lookup() ? read_lookup(*engine_, key, permit)
                         : get_item(*engine_, key, /*counts_as_read=*/true);
}

LockedItem Store::peek(const Key& key, const Permit* permit) {
  return key.is_lookup() ? read_lookup(*engine_, key, permit)
                         : get_item(*engine_, key, /*counts_as_read=*/false);
}

LockedItem Store::peek_with_tombstone(const Key& key, const Permit* permit) {
  return key.is_lookup() ? read_lookup(*engine_, key, permit)
                         : get_item_or_tombstone(*engine_, key);
}

Fetched Store::fetch(const Key& key, const Fetch& request, const Permit* permit) {
  return key.is_declared() ? fetch_declared(*engine_, key, request, permit)
                           : fetch_item(*engine_, key, request);
}

void Store::lend(const LockedItem& item, ValueLoan& loan) {
  loan.begin(engine_->shards.shard_of(key(item->collection(), item->key())), *item);
}

size_t Store::stored_value_bytes(const Key& key) {
  Shard& shard = engine_->shards.shard_of(key);
  const std::lock_guard lock(shard.mutex());
  const Item* const item = shard.table().find(key);
  const bool is_present =
      item != nullptr && !shard.is_gone(*item, now()) && engine_->has_collection(key.collection);
  return is_present ? item->value_bytes() : 0;
}

[[gnu::flatten]] Result Store::write(const Key& key, const Write& request, const Permit* permit) {
  const bool is_oversized = !fits(key, request.contents.value.size(), request.contents.flags);
  Result result =
      is_oversized ? refuse_oversized(key, request) : write_to(*engine_, key, request, permit);
  if (result.outcome == Outcome::no_memory) {
    remove_outdated(key, request);
  }
  return result;
}

bool Store::fits(const Key& key, size_t value_bytes, uint32_t flags) const {
  return engine_->fits(key, value_bytes, flags);
}

[[gnu::noinline]] Result Store::refuse_oversized(const Key& key, const Write& request) {
  if (key.kind == KeyKind::batch) {
    return refuse_oversized_batch(*engine_, key, request);
  }
  if (key.is_declared()) {
    return tally_refusal(*engine_, key, refuse(causes::item_too_large));
  }
  remove_outdated(key, request);
  return {Outcome::too_large};
}

[[gnu::flatten]] Result Store::count(const Key& key, const Count& request) {
  return change(*engine_, key, request);
}

Result Store::remove(const Key& key, std::optional<uint64_t> cas, const Permit* permit) {
  return key.is_declared() ? change_declared(*engine_, key, Remove{cas}, permit)
                           : run_command(*engine_, key, Remove{cas});
}

Result Store::invalidate(const Key& key, const Invalidate& request) {
  return change(*engine_, key, request);
}

Result Store::unlock(const Key& key, uint64_t cas) {
  if (key.is_lookup()) {
    return {peek(key) ? Outcome::not_locked : Outcome::not_found};
  }
  return unlock_item(*engine_, key, cas);
}

void Store::note_valid_json(const Key& key, std::string_view value) {
  storage::note_valid_json(*engine_, key, value);
}

Result Store::flush(UnixTime when) {
  return flush_cache(*engine_, when);
}

UnixTime Store::flush_at() {
  const std::lock_guard lock(engine_->control_mutex);
  return engine_->flush_at;
}

uint64_t Store::draw_cas(const Key& key, uint64_t floor) {
  Shard& shard = engine_->shards.shard_of(key);
  const std::lock_guard lock(shard.mutex());
  shard.raise_cas(floor);
  return shard.next_cas();
}

bool Store::walk(Cursor& cursor, const ItemVisitor& visit, std::optional<CollectionId> collection) {
  return engine_->shards.walk(cursor, [&](const Item& item) {
    const bool is_wanted =
        collection ? item.collection() == *collection : engine_->has_collection(item.collection());
    if (is_wanted && !item.is_tombstone()) {
      visit(item);
    }
  });
}

RulesLock& Store::rules_lock() {
  return engine_->rules_lock;
}

std::string Store::catalog() const {
  return encode_catalog(engine_->rules.schema());
}

bool Store::has_applied_rules() const {
  return engine_->rules.schema().applied_over.has_value();
}

std::optional<uint64_t> Store::change_rules(RuleChange change) {
  return rule_changer_->request(std::move(change));
}

RuleChangeStatus Store::rule_change_status() const {
  return rule_changer_->status();
}

bool Store::is_changing_rules() const {
  return rule_changer_->is_adopting() || rule_changer_->is_building();
}

bool Store::continue_rule_change() {
  return rule_changer_->step();
}

std::shared_ptr<const Collections> Store::collections() {
  return current_collections(*engine_);
}

uint64_t Store::collections_version() const {
  return engine_->collections_version;
}

Position Store::collections_position() const {
  return engine_->collections_position;
}

CollectionFault Store::change_collections(CollectionChange change) {
  return storage::change_collections(*engine_, change);
}

void Store::create_declared_collections() {
  storage::create_declared_collections(*engine_);
}

[[gnu::noinline]] Position Store::sync_position_for(const Key& key) const {
  if (syncs_every_change()) {
    return engine_->sync_dependencies->position_for(key);
  }
  const bool has_lease = engine_->journal != nullptr && key.kind == KeyKind::sequence;
  return has_lease ? engine_->sync_dependencies->lease_position_for(key) : 0;
}

bool Store::syncs_every_change() const {
  return engine_->journal != nullptr && engine_->journal->policy() == SyncPolicy::always;
}

[[gnu::noinline]] Position Store::commit_position_for(const Key& key) const {
  return engine_->sync_dependencies->position_for(key);
}

bool Store::is_replicated() const {
  return engine_->is_replicated;
}

UnixTime Store::now() const {
  return engine_->clock.now();
}

const Clock& Store::clock() const {
  return engine_->clock;
}

void Store::set_clock_offset(int64_t seconds) {
  engine_->clock.set_offset(seconds);
}

void Store::advance_clock(TimePoint now) {
  const auto rules_lock = engine_->rules_lock.share();
  advance_engine_clock(*engine_, now);
}

bool Store::sweep() {
  Reclaimer& reclaimer = engine_->shards.reclaimer();
  const bool has_freed = reclaimer.shrink() || sweeps_->dropped.step(*engine_) || reclaimer.sweep();
  return sweeps_->abandoned.step(*engine_) || has_freed;
}

size_t Store::memory_bytes() const {
  return engine_->memory_bytes;
}

size_t Store::memory_bytes_floor() const {
  return std::max(2 * engine_->item_bytes_max, engine_->shards.memory_bytes_floor());
}

size_t Store::memory_bytes_ceiling() const {
  return engine_->memory_bytes_ceiling;
}

void Store::set_memory_bytes(size_t bytes) {
  engine_->set_memory_bytes(bytes);
}

size_t Store::item_bytes_max() const {
  return engine_->item_bytes_max;
}

size_t Store::memory_bytes_in_use() const {
  return engine_->shards.pool().blocks_in_use() * block_bytes;
}

const KeptQuota& Store::kept_quota() const {
  return engine_->shards.quota();
}

Statistics Store::statistics() const {
  return engine_->shards.statistics();
}

std::deque<RuleTally>& Store::tallies() {
  return engine_->tallies;
}

[[gnu::noinline]] void Store::remove_outdated(const Key& key, const Write& request) {
  const bool is_cache_write = !key.is_declared() && !request.attributes.kept;
  if (engine_->evicts && is_cache_write && request.mode == WriteMode::set) {
    remove_cache_item(*engine_, key);
  }
}

}  // namespace saekin::storage
