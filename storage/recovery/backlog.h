#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "storage/journal/folder.h"
#include "storage/journal/journal.h"

namespace saekin::storage {

// The journals that a snapshot has replaced. A node of a cluster keeps the newest of them, so that
// a follower that was absent can catch up without a full copy.
class Backlog {
 public:
  static constexpr uint64_t nothing_pinned = std::numeric_limits<uint64_t>::max();

  // Keeps the journals from this generation on, whatever their size. Any thread may call it.
  void pin(uint64_t generation) { pinned_generation_ = generation; }
  // Removes the oldest journals until the rest have at most this size.
  void trim(Folder& folder, Journal& journal, uint64_t bytes_max) const;

 private:
  std::atomic<uint64_t> pinned_generation_{nothing_pinned};
};

}  // namespace saekin::storage
