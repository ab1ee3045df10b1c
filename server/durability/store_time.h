#pragma once

#include <chrono>
#include <mutex>

#include "storage/base/clock.h"

namespace saekin::server {

// The time to which the store's clock is advanced. It runs with the steady clock. A follower keeps
// it in step with its leader's, so that a failover neither expires items early nor prolongs them.
// Thread-safe.
class StoreTime {
 public:
  using Steady = std::chrono::steady_clock;

  StoreTime(storage::TimePoint time, Steady::time_point at) : base_(time), based_at_(at) {}

  storage::TimePoint now() const {
    const std::lock_guard lock(mutex_);
    return base_ + (Steady::now() - based_at_);
  }
  void set(storage::TimePoint time) {
    const std::lock_guard lock(mutex_);
    base_ = time;
    based_at_ = Steady::now();
  }

 private:
  mutable std::mutex mutex_;
  storage::TimePoint base_;
  Steady::time_point based_at_;
};

}  // namespace saekin::server
