#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

namespace saekin::storage {

// Keeps the rules from being replaced while a thread uses them. A Key is valid only for as long as
// its thread holds this lock. It comes before every other lock of the store.
//
// A thread that serves clients has a mutex of its own, so that its turns share no cache line.
class RulesLock {
 public:
  // While this exists, no other thread holds the lock in any way.
  struct Alone {
    std::unique_lock<std::shared_mutex> shared;
    std::vector<std::unique_lock<std::mutex>> own;
  };

  // The mutex lives as long as this object. Its thread locks it in place of calling share().
  std::mutex& add_own_mutex() {
    const std::lock_guard lock(shared_);
    return own_.emplace_back();
  }

  [[nodiscard]] std::shared_lock<std::shared_mutex> share() { return std::shared_lock(shared_); }

  // Returns nothing while the lock is shared, because a step of a snapshot can take long. It waits
  // for the turns of clients, which are short.
  std::optional<Alone> try_alone() {
    Alone alone{std::unique_lock(shared_, std::try_to_lock), {}};
    if (!alone.shared) {
      return std::nullopt;
    }
    for (std::mutex& mutex : own_) {
      alone.own.emplace_back(mutex);
    }
    return alone;
  }

 private:
  std::shared_mutex shared_;  // This also guards the list below.
  std::deque<std::mutex> own_;
};

}  // namespace saekin::storage
