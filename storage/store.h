#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "storage/base/position.h"
#include "storage/base/rules_lock.h"
#include "storage/engine/config.h"
#include "storage/engine/operations.h"
#include "storage/engine/rule_change.h"
#include "storage/memory/kept_quota.h"
#include "storage/schema/permit.h"
#include "storage/table/cursor.h"
#include "storage/table/statistics.h"
#include "storage/table/value_loan.h"

namespace saekin::storage {

struct Engine;
class RuleChanger;

// The items, the rules, and every operation on them. Any thread may call any member, and each
// operation is atomic. A change that fails or throws has changed nothing, unless its comment says
// otherwise.
//
// The store reads no clock and runs no thread: its owner calls advance_clock() and sweep(). It
// keeps its data in memory only, until a DataFolder is opened on it.
//
// If the rules may change, a thread must hold rules_lock() while it uses a Key or calls a member,
// unless the member's comment says otherwise. The caller checks that a Permit allows the key that
// it passes. The store checks the other keys that the operation reaches.
class Store {
 public:
  explicit Store(const StoreConfig& config);
  ~Store();

  // Hashes a key and finds its rule. `bytes` must outlive the result. Only a key of 1 to
  // key_bytes_max bytes may be used in an operation. This takes no lock.
  Key key(std::string_view bytes) const;
  // If the collection does not exist, the key has no item, and a write to it is `not_found`.
  Key key(CollectionId collection, std::string_view bytes) const;
  // Starts loading the memory that operations on these keys will need, so that their cache misses
  // overlap. More keys than prefetch_batch_size gain nothing.
  void prefetch(std::span<const Key> keys) const;
  static constexpr size_t prefetch_batch_size = 32;

  // These four return the item with its shard locked. peek() does not count as a read.
  LockedItem get(const Key& key, const Permit* permit = nullptr);
  LockedItem peek(const Key& key, const Permit* permit = nullptr);
  LockedItem peek_with_tombstone(const Key& key, const Permit* permit = nullptr);
  Fetched fetch(const Key& key, const Fetch& request, const Permit* permit = nullptr);

  // Begins a loan of the value of a stored item that is chained. This takes no lock.
  void lend(const LockedItem& item, ValueLoan& loan);

  // Returns the size of the key's stored value, or 0 if it has none. No statistic counts this.
  size_t stored_value_bytes(const Key& key);

  // If a set of a cache item fails for its size or for lack of memory, the old item is removed,
  // unless eviction is off. A cache must not keep serving a value that a client has replaced.
  // A write to the key of a batch runs the batch.
  Result write(const Key& key, const Write& request, const Permit* permit = nullptr);
  // Whether an item is within the size limit. This takes no lock.
  bool fits(const Key& key, size_t value_bytes, uint32_t flags) const;
  // Answers as write() would, for a value so large that the caller has not kept it.
  Result refuse_oversized(const Key& key, const Write& request);
  Result count(const Key& key, const Count& request);
  Result remove(const Key& key, std::optional<uint64_t> cas = {}, const Permit* permit = nullptr);
  Result invalidate(const Key& key, const Invalidate& request);
  Result unlock(const Key& key, uint64_t cas);
  // Call this if a value that was read is valid JSON. A later reader may then not have to check.
  void note_valid_json(const Key& key, std::string_view value);

  // Removes every cache item that is present at the time `when`, or at once if that time has come.
  // It replaces a flush that is still pending.
  Result flush(UnixTime when);
  // Returns the time of the pending flush, or `never`.
  UnixTime flush_at();

  // Returns a CAS value above `floor`. Every CAS that the store later chooses for the key is
  // higher.
  uint64_t draw_cas(const Key& key, uint64_t floor);

  // Passes the next few hundred items, and visits those of the collection with their shard locked.
  // Returns false after the last. A walk visits no tombstone and no key twice, and visits every key
  // that is present throughout. With no collection, it visits the items of all.
  bool walk(Cursor& cursor, const ItemVisitor& visit,
            std::optional<CollectionId> collection = default_collection);

  RulesLock& rules_lock();
  // Returns the rules that are in effect, as the JSON that a data folder stores.
  std::string catalog() const;
  bool has_applied_rules() const;
  // Queues a change and returns its id. Returns nothing while an earlier one is being built.
  std::optional<uint64_t> change_rules(RuleChange change);
  RuleChangeStatus rule_change_status() const;
  // Whether this node is building new rules: its own, or on a follower those of its leader.
  bool is_changing_rules() const;
  // Takes one short step of a change of the rules. Returns false if there is nothing to do for now.
  // The caller must not hold rules_lock().
  bool continue_rule_change();

  std::shared_ptr<const Collections> collections();
  // These two take no lock. The second is where the journal has the last change to the collections.
  uint64_t collections_version() const;
  Position collections_position() const;
  // Calls `change` with a copy of the collections, and commits the result unless it has a fault.
  CollectionFault change_collections(absl::FunctionRef<CollectionFault(Collections&)> change);
  // A single node calls this once it is loaded. It throws std::runtime_error if it fails.
  void create_declared_collections();

  // Call this after an operation on the key. It returns how far the journal must be synced before
  // the reply may be sent, and takes no lock. Unless syncs_every_change() is true, the result is 0
  // for every key but a sequence.
  Position sync_position_for(const Key& key) const;
  bool syncs_every_change() const;
  // In a cluster, this does the same for how far the journal must be committed.
  Position commit_position_for(const Key& key) const;
  bool is_replicated() const;

  // These two take no lock.
  UnixTime now() const;
  const Clock& clock() const;
  // This takes rules_lock() itself.
  void advance_clock(TimePoint now);
  void set_clock_offset(int64_t seconds);
  // Takes one short step to free expired items, dropped collections, abandoned transactions, or
  // memory above a limit that was lowered. Returns false when this second's work is done.
  bool sweep();

  // The memory limit can be set between the floor and the ceiling. set_memory_bytes() throws
  // std::system_error if the system refuses that much.
  size_t memory_bytes() const;
  size_t memory_bytes_floor() const;
  size_t memory_bytes_ceiling() const;
  void set_memory_bytes(size_t bytes);

  size_t item_bytes_max() const;
  size_t memory_bytes_in_use() const;
  const KeptQuota& kept_quota() const;
  Statistics statistics() const;
  // Returns the statistics of each rule, including those that are not in effect.
  std::deque<RuleTally>& tallies();

  // Only storage/recovery/ and storage/replica/ may use these two. Other code only passes them on.
  Engine& engine() { return *engine_; }
  RuleChanger& rule_changer() { return *rule_changer_; }

 private:
  void remove_outdated(const Key& key, const Write& request);

  struct Sweeps;

  const std::unique_ptr<Engine> engine_;
  const std::unique_ptr<RuleChanger> rule_changer_;
  const std::unique_ptr<Sweeps> sweeps_;
};

}  // namespace saekin::storage
