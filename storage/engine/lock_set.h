#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstddef>
#include <mutex>

#include "storage/base/shard_mutex.h"

namespace saekin::storage {

// Several mutexes that are always locked in the order of their ranks, so that two sets cannot
// deadlock. The destructor unlocks them.
class LockSet {
 public:
  LockSet() = default;
  ~LockSet() { unlock(); }
  LockSet(const LockSet&) = delete;
  LockSet& operator=(const LockSet&) = delete;

  // The set must be unlocked. Adding a rank again has no effect.
  void add(size_t rank, ShardMutex& mutex) {
    if (members_.empty() || members_.back().rank < rank) {
      members_.emplace_back(rank, &mutex);
    } else {
      insert({rank, &mutex});
    }
  }

  void lock() {
    for (const Member& member : members_) {
      member.mutex->lock();
    }
    is_locked_ = true;
  }

  void unlock() {
    if (is_locked_) {
      is_locked_ = false;
      for (const Member& member : members_) {
        member.mutex->unlock();
      }
    }
  }

  // Hands the lock of the lowest rank to the caller, and unlocks the others.
  std::unique_lock<ShardMutex> release_first() {
    std::unique_lock first(*members_.front().mutex, std::adopt_lock);
    members_.erase(members_.begin());
    unlock();
    return first;
  }

 private:
  struct Member {
    size_t rank;
    ShardMutex* mutex;
  };

  [[gnu::noinline]] void insert(const Member& member) {
    auto* const position = std::ranges::lower_bound(members_, member.rank, {}, &Member::rank);
    if (position->rank != member.rank) {
      members_.insert(position, member);
    }
  }

  absl::InlinedVector<Member, 12> members_;
  bool is_locked_ = false;
};

}  // namespace saekin::storage
