#pragma once

#include <atomic>
#include <cstddef>

namespace saekin::storage {

// Counts the memory that cannot be evicted: kept items and indexes. Their limit is below the whole
// memory, so that there is always space to update and compact them. Writes that are admitted at the
// same moment may together pass the limit a little, which that space absorbs. Thread-safe.
class KeptQuota {
 public:
  static constexpr size_t percent_of_memory = 85;
  // The same data takes a little more or less memory in each run, and a server that was full must
  // still start. A start therefore accepts this much.
  static constexpr size_t percent_at_start_max = 90;

  // The constant stands for the item's header, its padding and its slot in the table.
  static constexpr ptrdiff_t charge_for_item(size_t key_bytes, size_t body_bytes) {
    return static_cast<ptrdiff_t>(40 + key_bytes + body_bytes);
  }

  explicit KeptQuota(size_t memory_bytes) { set_memory_bytes(memory_bytes); }

  void set_memory_bytes(size_t bytes) { limit_bytes_ = bytes / 100 * percent_of_memory; }

  size_t limit_bytes() const { return limit_bytes_; }
  size_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }

  bool admits(ptrdiff_t growth) const {
    return growth <= 0 || used_bytes() + static_cast<size_t>(growth) <= limit_bytes();
  }

  bool is_nearly_used() const { return used_bytes() > limit_bytes() / 4 * 3; }

  // Writes that seem to need no memory can take the quota a little past its limit. This says
  // whether they have gone so far that a restart in the same memory might soon fail.
  bool is_overdrawn() const {
    constexpr size_t overdrawn_percent_of_memory = percent_at_start_max - 2;
    return used_bytes() > limit_bytes() / percent_of_memory * overdrawn_percent_of_memory;
  }

  void charge(ptrdiff_t growth) {
    if (growth != 0) {
      used_bytes_.fetch_add(static_cast<size_t>(growth), std::memory_order_relaxed);
    }
  }

 private:
  alignas(64) std::atomic<size_t> used_bytes_{0};
  std::atomic<size_t> limit_bytes_{0};
};

}  // namespace saekin::storage
