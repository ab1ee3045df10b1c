#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "storage/memory/block_pool.h"
#include "storage/memory/kept_quota.h"
#include "storage/table/shard.h"

namespace saekin::storage {

using Shards = std::vector<Shard*>;

// Chooses which shard gives up memory, and how. Thread-safe. It locks one shard at a time, so the
// caller must hold no shard's lock.
class Reclaimer {
 public:
  struct Policy {
    bool evict;
    size_t threads;
    std::function<void()> on_first_eviction;
    // Removes the kept items under these keys, if they are still expired. It runs with no shard
    // locked. If that is much work, it leaves some keys in the list for the next call.
    std::function<void(std::vector<KeyName>&)> remove_expired;
  };

  // Only the first `swept_shards` shards are searched for expired items. The others belong to
  // indexes, whose entries are removed with their records.
  Reclaimer(const Shards& shards, size_t swept_shards, BlockPool& pool, const KeptQuota& quota,
            Policy policy)
      : shards_(shards),
        swept_shards_(swept_shards),
        pool_(pool),
        quota_(quota),
        policy_(std::move(policy)) {}

  // If the reservation is large, waits until no other large write is making room, and returns the
  // lock to hold until the write is done. Several large writes at once could hold all the memory
  // between them while none had enough.
  std::unique_lock<std::mutex> wait_if_large(const Reservation& reservation);

  // Tries to complete the reservation, or else to make room inside `writer`, which may be null.
  // Returns whether the write is worth another attempt.
  bool make_room(Shard* writer, Reservation& reservation, ProtectedKeys protected_keys);
  // Removes kept items that have expired. Returns whether that has freed some of the quota.
  bool make_room_in_quota();

  // Takes one short step of the search for expired items. Returns false once this second's search
  // is complete.
  bool sweep();
  // Takes one short step towards a memory limit that has been lowered. Returns false if there is
  // nothing more to free.
  bool shrink();

 private:
  void evict_until_reserved(Reservation& reservation, size_t normal_steps,
                            ProtectedKeys protected_keys);
  bool find_expired(std::vector<KeyName>& keys);
  bool compact_most_wasteful(uint8_t waste_class_min);
  std::optional<size_t> age_oldest(EvictionCost eviction_cost, ProtectedKeys protected_keys);

  const Shards& shards_;
  const size_t swept_shards_;
  BlockPool& pool_;
  const KeptQuota& quota_;
  const Policy policy_;
  std::mutex large_write_mutex_;
  std::once_flag first_eviction_;
  std::atomic<size_t> next_to_sweep_{0};
  std::mutex postponed_mutex_;
  std::vector<KeyName> postponed_keys_;  // These expired items were found, but not removed yet.
};

}  // namespace saekin::storage
