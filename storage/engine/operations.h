// The requests that the store accepts, and the answers that it gives apart from Result.

#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "storage/base/counter.h"
#include "storage/base/expiry.h"
#include "storage/base/key.h"
#include "storage/base/outcome.h"
#include "storage/base/shard_mutex.h"
#include "storage/table/item.h"

namespace saekin::storage {

enum class WriteMode : uint8_t { set, add, replace, append, prepend };

constexpr bool is_concatenation(WriteMode mode) {
  return mode == WriteMode::append || mode == WriteMode::prepend;
}

struct Write {
  WriteMode mode = WriteMode::set;
  Contents contents{};  // An append or prepend to an existing item uses only the value.
  // If this is given, the write succeeds only if the item has this CAS.
  std::optional<uint64_t> cas{};
  // If `cas` is lower than the item's, the write still succeeds, but leaves the item stale.
  bool accepts_old_cas = false;
  // If an append or prepend finds no item, it stores the contents.
  bool creates = false;
  // If the item exists, it keeps its expiry.
  bool keeps_expiry = false;
  // The write replaces the item's xattrs with those of the contents, and counts a tombstone as an
  // item. Any other write keeps the xattrs, and takes a tombstone for no item.
  bool sets_xattrs = false;
  uint64_t cas_floor = 0;  // A CAS that the store chooses for this write is above this.
  ItemAttributes attributes{};
};

// An increment or a decrement.
struct Count {
  Direction direction = Direction::up;
  uint64_t delta = 1;
  // If the key is missing, this number is stored with `expiry`, and `delta` is not applied.
  std::optional<uint64_t> initial{};
  UnixTime expiry = never;
  std::optional<uint64_t> cas{};
  std::optional<UnixTime> new_expiry{};  // This applies to a counter that already exists.
  ItemAttributes attributes{};
};

struct Remove {
  std::optional<uint64_t> cas{};
};

// A delete that keeps the item, but marks it stale or empties its value.
struct Invalidate {
  bool empties_value = false;
  std::optional<UnixTime> new_expiry{};
  std::optional<uint64_t> cas{};
  ItemAttributes attributes{};  // These say whether the item becomes stale.
};

// A get with options. It can also choose one client to recache the item, so that many clients do
// not all compute the same value. The first to read an item that is new, stale or about to expire
// wins the recache.
struct Fetch {
  bool counts_as_read = true;
  bool may_win_recache = true;
  bool wants_value = true;
  std::optional<UnixTime> new_expiry{};
  bool new_expiry_changes_cas = false;
  // If this is not 0, the item gets a new CAS, and refuses every change that does not give that CAS
  // for this long, or up to a second more. The most is AccessState::lock_seconds_max.
  uint32_t lock_seconds = 0;
  // If this is given and the key is missing, an empty item is created with `attributes`.
  std::optional<UnixTime> expiry_if_created{};
  ItemAttributes attributes{};
  // The item is about to expire if its expiry is earlier than this time.
  UnixTime recache_before = 0;
  bool recaches_by_new_expiry = false;  // Otherwise the expiry before this request is compared.

  bool may_change() const { return new_expiry || lock_seconds != 0 || expiry_if_created; }
  // A get that also touches is still useful on a key that ignores the touch.
  bool must_change() const { return lock_seconds != 0 || (new_expiry && !wants_value); }
};

// An item, or no item, with its shard locked. Copy what you need and destroy it quickly, because
// other threads are waiting. Do not call the store while you hold one, unless the member says that
// it takes no lock.
class [[nodiscard]] LockedItem {
 public:
  LockedItem() = default;
  LockedItem(std::unique_lock<ShardMutex> lock, const Item* item)
      : lock_(std::move(lock)), item_(item) {}
  explicit LockedItem(LooseItem item) : item_(item.get()), loose_(std::move(item)) {}
  explicit LockedItem(const Cause& cause) : cause_(&cause) {}

  // If there is no item, this says whether the read was refused, rather than a miss.
  Refusal refusal() const { return {cause_}; }
  // A computed item, such as a page of a list, is not stored.
  bool is_stored() const { return item_ != nullptr && loose_ == nullptr; }
  explicit operator bool() const { return item_ != nullptr; }
  const Item& operator*() const { return *item_; }
  const Item* operator->() const { return item_; }

 private:
  std::unique_lock<ShardMutex> lock_;
  const Item* item_ = nullptr;
  LooseItem loose_;
  const Cause* cause_ = nullptr;
};

// The answer to a Fetch.
struct [[nodiscard]] Fetched {
  Outcome outcome;
  LockedItem item{};
  bool created = false;
  bool won_recache = false;
  AccessState access_before{};
  UnixTime expiry_before = never;
  Refusal refusal{};

  static Fetched failure(const Result& result) {
    return {.outcome = result.outcome, .refusal = result.refusal};
  }
};

inline constexpr size_t steps_per_batch_max = 128;

}  // namespace saekin::storage
