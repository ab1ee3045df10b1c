#pragma once

#include <cstddef>
#include <optional>

#include "storage/base/causes.h"
#include "storage/engine/operations.h"
#include "storage/engine/plan.h"
#include "storage/schema/extraction.h"

namespace saekin::storage {

// Whether a kept item has not expired, is no tombstone, and still has its collection and, if it is
// a listed child, its record. The caller holds the shard's lock.
bool is_visible(const Engine& engine, const Key& key, const Item& item, UnixTime now);
// Does the same, but lets a tombstone pass.
bool is_present(const Engine& engine, const Key& key, const Item& item, UnixTime now);

// One key, as a command sees it while it plans: the item that is there, and the changes that can be
// planned for it. It sees what earlier commands have added to the same plan. A command makes at
// most one change through it.
class LockedSlot {
 public:
  // To put a record, `extraction` must hold the index keys of the new value.
  LockedSlot(Plan& plan, const Key& key, const Extraction* extraction = nullptr)
      : plan_(plan),
        key_(key),
        shard_(plan.engine.shards.shard_of(key)),
        extraction_(extraction),
        stored_(shard_.find_stored(key, plan.now)),
        item_(stored_) {
    if (item_ != nullptr && item_->kept && !is_visible(plan.engine, key, *item_, plan.now)) {
      item_ = nullptr;
    }
    if (!plan.batch.empty()) {
      see_earlier_change();
    }
  }

  Plan& plan() const { return plan_; }
  const Key& key() const { return key_; }
  // Returns the key's item, or null. It does not reflect a change made through this slot.
  const Item* item() const { return item_; }

  // Returns the same item, to use for as long as the transaction holds its locks.
  LockedItem release_item() && {
    return planned_item_ ? LockedItem(std::move(planned_item_)) : LockedItem({}, item_);
  }

  void raise_cas(uint64_t floor) { shard_.raise_cas(floor); }
  // After this call, item() may be a tombstone, and put() takes the xattrs from its contents.
  void expose_xattrs();

  // Unless they are exposed, the item keeps its xattrs.
  Result put(const Contents& contents, const ItemAttributes& attributes);
  // If the item has system xattrs, it becomes a tombstone that has those.
  Result remove();
  // Answers a change that found no item. An evicted item is still on disk, so this journals its
  // removal. Otherwise a restart could bring it back, as if the change had never been tried.
  Result miss(Outcome outcome);

  // The members below need an item.

  // Adds to the end of the value, or to its start.
  Result concatenate(std::string_view addition, bool at_end, const ItemAttributes& attributes);
  // Changes the item's expiry. If `attributes` is given, also replaces them and assigns a new CAS.
  // The result's value_bytes says how much of the value is journaled again.
  Result touch(UnixTime expiry, const std::optional<ItemAttributes>& attributes = {});

  bool is_locked() const { return item_->access.is_locked(plan_.now); }
  // Whether a change that gives this CAS, or no CAS, must be rejected. rejection() says why.
  bool rejects(std::optional<uint64_t> cas) const { return cas ? *cas != item_->cas : is_locked(); }
  Result rejection() const {
    return is_locked() ? refuse(causes::item_locked) : Result{Outcome::cas_differs};
  }

 private:
  Change& add(Change::Kind kind, bool declared = false, const Contents& contents = {},
              const ItemAttributes& attributes = {});
  Change& add_put(const Contents& contents, const ItemAttributes& attributes);
  Result put_with_xattrs(Contents contents, const ItemAttributes& attributes);
  Result put_tombstone(std::string_view xattrs, Contents contents,
                       const ItemAttributes& attributes);
  void keep_xattrs(Contents& contents) const;
  UnixTime within_max_ttl(UnixTime expiry) const;
  Result result_of(const Change& put) const;
  uint64_t cas_for(const ItemAttributes& attributes) const;
  bool suits_delta(const Change& change) const;
  void see_earlier_change();
  bool has_tombstone() const { return stored_ != nullptr && stored_->is_tombstone(); }
  bool refuses_expiry(UnixTime expiry) const;
  Result refuse_record(const Cause& cause) const;

  Plan& plan_;
  const Key& key_;
  Shard& shard_;
  const Extraction* const extraction_;
  Item* const stored_;
  const Item* item_;
  bool exposes_xattrs_ = false;
  std::optional<size_t> earlier_change_;  // This is its index in the plan.
  LooseItem planned_item_;                // This is the item that the earlier change leaves.
};

}  // namespace saekin::storage
