#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "storage/key.h"
#include "storage/memory/block_pool.h"
#include "storage/operations.h"
#include "storage/shard.h"

namespace saekin::storage {

// One key under its shard's lock: what is there, and the means to change it.
class Place {
 public:
  Place(Shard& shard, const Key& key, Reservation& reservation)
      : lock_(shard.mutex()),
        shard_(shard),
        key_(key),
        reservation_(reservation),
        item_(shard.find(key)) {}

  // What is there now, if anything. put() moves it, even when it fails.
  const Item* item() const { return item_; }
  bool cas_differs(std::optional<uint64_t> cas) const { return cas && *cas != item_->cas; }

  Result put(const Contents& contents, const Marks& marks) {
    const bool created = item_ == nullptr;
    const UnixTime expiry_before = created ? never : item_->expiry;
    item_ = shard_.put(key_, item_, contents, marks, reservation_);
    if (item_ == nullptr) {
      return {Outcome::no_memory};
    }
    return {.outcome = Outcome::ok,
            .created = created,
            .expiry_before = expiry_before,
            .cas = item_->cas,
            .value_bytes = contents.value.size()};
  }

  // These need an item.
  void note_read() { shard_.note_read(*item_); }
  void claim() { item_->usage.claimed = true; }
  void mark(const Marks& marks) { shard_.mark(*item_, marks); }
  void set_expiry(UnixTime expiry) { shard_.set_expiry(*item_, expiry); }
  void drop() { shard_.drop(key_.hash, *std::exchange(item_, nullptr)); }

  // Hands over the lock, and ends the use of this object.
  LockedItem release() { return {std::move(lock_), item_}; }

 private:
  std::unique_lock<ShardMutex> lock_;
  Shard& shard_;
  const Key& key_;
  Reservation& reservation_;
  Item* item_;
};

}  // namespace saekin::storage
