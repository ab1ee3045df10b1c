#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/base/clock.h"
#include "storage/base/outcome.h"
#include "storage/base/rules_lock.h"
#include "storage/engine/config.h"
#include "storage/engine/delta_keys.h"
#include "storage/engine/holds.h"
#include "storage/engine/proposal.h"
#include "storage/engine/sync_dependencies.h"
#include "storage/index/sorted_lists.h"
#include "storage/index/unique_index.h"
#include "storage/journal/journal.h"
#include "storage/journal/lease.h"
#include "storage/schema/rule_table.h"
#include "storage/table/shard_set.h"

namespace saekin::storage {

// After a restart or a failover, CAS values go on this far above the highest that is known. They
// count nanoseconds, and the known value can be a few seconds behind.
inline constexpr uint64_t cas_margin = uint64_t{10} * 1'000'000'000;

// The data that one rule maintains.
struct RuleData {
  std::unique_ptr<UniqueIndex> unique;  // A unique index has this, and so does a total.
  std::unique_ptr<SortedLists> lists;   // Any other rule with entries has this, as does a ranking.
  Lease lease;                          // A sequence uses this. The lock of its shard guards it.

  ShardMutex& index_mutex() const { return unique ? unique->mutex() : lists->mutex(); }
  size_t bytes() const { return (unique ? unique->bytes() : 0) + (lists ? lists->bytes() : 0); }
};

// The state of a store. Only a Transaction changes its data. A read may change an item's access
// state, such as its lock, which is not journaled.
//
// Locks are taken in this order: rules_lock, control_mutex, shards by their index, indexes by their
// rule's number, the holds, and last the journal's buffer.
struct Engine {
  // It removes the expired kept items that the search for memory finds. That takes a Transaction.
  using RemoveExpired = void (*)(Engine& engine, std::vector<KeyName>& keys);

  Engine(const StoreConfig& config, RemoveExpired remove_expired);

  // Puts the rules into effect, makes their new indexes and frees their vacant ones. The table must
  // have been made from the present one, rules_lock must be held alone, and each new unique index
  // or total needs a free block.
  void install(RuleTable next);
  // Replaces the rules of an empty store that no other thread is using.
  void reset_rules(Schema schema);

  // Starts to journal every change. Call it before other threads use the store. In a cluster, every
  // reply must know which changes it depends on.
  void attach(Journal& attached, bool tracks_every_change);
  // Throws std::system_error if the system refuses that much memory.
  void set_memory_bytes(size_t bytes);

  // Whether an item is within the size limit, as memcached counts it.
  bool fits(const Key& key, size_t value_bytes, uint32_t flags) const {
    constexpr size_t memcached_item_overhead_bytes = 59;
    const size_t flags_bytes = flags != 0 ? sizeof flags : 0;
    return memcached_item_overhead_bytes + key.bytes.size() + flags_bytes + value_bytes <=
           item_bytes_max;
  }

  // The caller holds a shard's lock or control_mutex.
  bool has_collection(CollectionId id) const {
    return id == default_collection || collections->find(id) != nullptr;
  }

  const size_t item_bytes_max;
  const size_t memory_bytes_ceiling;
  const bool evicts;
  const size_t threads;
  const uint64_t hash_seed;
  const Reporter reporter;
  Journal* journal = nullptr;
  std::optional<SyncDependencies> sync_dependencies;  // These exist if there is a journal.
  // A load can leave children whose record has expired, if the disk is too full to journal their
  // removal. No client sees them, but a new record must not inherit them.
  bool may_have_orphans = false;
  // leadership.h explains these two. The second changes only under control_mutex.
  bool is_replicated = false;
  std::atomic<bool> is_follower{false};

  Clock clock;
  RuleTable rules;
  ShardSet shards;
  // These two have one element for each rule.
  std::vector<RuleData> rule_data;
  std::deque<RuleTally> tallies;
  // The rules, the lengths of those two and this pointer change only while the lock is held alone.
  std::unique_ptr<Proposal> proposal;
  RulesLock rules_lock;

  Holds holds;

  const std::vector<DeclaredCollection> configured_collections;
  std::vector<DeclaredCollection> declared_collections;  // These include those of the rules.
  // A change to this takes control_mutex and every shard's lock, so any of those is enough to read.
  std::shared_ptr<const Collections> collections;
  // These tell of the last change to the collections, and of the last that dropped one.
  std::atomic<uint64_t> collections_version{0};
  std::atomic<Position> collections_position{0};
  std::atomic<uint64_t> version_of_last_drop{0};

  // An append is small in the journal, but a load must copy its whole value. This counts those
  // bytes since the last snapshot began.
  std::atomic<uint64_t> replay_copy_bytes{0};
  DeltaKeys delta_keys;

  // This puts in one order flushes, steps of the clock, the start and end of a term, and changes to
  // the collections, the rules and the memory limit.
  std::mutex control_mutex;
  UnixTime flush_at = never;         // control_mutex guards this time of the pending flush.
  std::atomic<size_t> memory_bytes;  // This changes only under control_mutex.
};

}  // namespace saekin::storage
