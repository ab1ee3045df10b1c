#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "storage/memory/mapped_array.h"
#include "storage/memory/segment.h"

namespace saekin::storage {

// A stack of unused blocks. It is linked through their descriptors, so it never allocates.
class BlockStack {
 public:
  bool empty() const { return top_ == nullptr; }
  size_t size() const { return size_; }

  void push(Segment& block) noexcept;
  // The stack must not be empty.
  Segment& pop() noexcept;

 private:
  Segment* top_ = nullptr;
  size_t size_ = 0;
};

// All of the store's memory: one mapping, cut into equal blocks that hold items, table pages or
// index nodes. Any free block serves any purpose, so memory cannot fragment, and the number of
// blocks bounds its use. Thread-safe.
class BlockPool {
 public:
  // The last `spare_blocks` free blocks go only to a caller that may use them.
  BlockPool(size_t limit_bytes, size_t limit_bytes_max, size_t blocks_before_huge_pages,
            size_t spare_blocks = 0);

  // `bytes` is at most `limit_bytes_max`. Throws std::system_error if the system refuses that much.
  void set_limit(size_t bytes);
  // Returns true after the limit has been lowered, until enough blocks have been retired.
  bool is_over_limit() const;
  // Returns the memory of one free block to the system. Returns false if no block is free.
  bool retire_free_block();

  // Moves up to `most` free blocks to `blocks`, or none if fewer than `least` are free.
  void take(size_t least, size_t most, bool may_use_spare, BlockStack& blocks) noexcept;
  void give_back(std::byte* block) noexcept;
  // Whether some of the spare blocks are in use.
  bool lacks_spare() const { return lacks_spare_.load(std::memory_order_relaxed); }

  // While the pool grows, this asks for huge pages and takes the page faults of the next few
  // blocks. Clearing one huge page can take milliseconds, so take() leaves this to a caller that
  // holds no shard's lock.
  void prepare_to_grow_if_due() {
    if (has_grown_.load(std::memory_order_relaxed)) {
      prepare_to_grow();
    }
  }

  size_t block_limit() const;
  size_t blocks_in_use() const;

  std::byte* start() const { return memory_.data(); }
  size_t offset_of(const void* address) const {
    return static_cast<size_t>(static_cast<const std::byte*>(address) - start());
  }
  Segment& segment_of(const void* address) const {
    return segments_[offset_of(address) / block_bytes];
  }

  // Returns a rising number, by which the ages of segments in different shards are compared.
  uint64_t next_queue_position() { return queue_position_.fetch_add(1, std::memory_order_relaxed); }

 private:
  size_t blocks_resident() const { return blocks_touched_ - retired_.size(); }
  size_t blocks_available() const;
  void note_available();
  Segment& take_fresh();
  void prepare_to_grow();

  const size_t blocks_before_huge_pages_;
  const size_t spare_blocks_;
  MappedArray<std::byte> memory_;
  MappedArray<Segment> segments_;
  std::atomic<bool> has_grown_{false};
  std::atomic<bool> lacks_spare_{false};

  alignas(64) std::atomic<uint64_t> queue_position_{0};
  mutable std::mutex mutex_;  // This guards the members below.
  size_t block_limit_ = 0;
  size_t blocks_touched_ = 0;
  size_t blocks_populated_ = 0;
  bool wants_huge_pages_ = false;
  BlockStack returned_;
  BlockStack retired_;  // The memory of these blocks has gone back to the system.
};

// Blocks set aside for one transaction, so that it cannot run out of memory half-way. The blocks
// that it does not use go back to the pool.
class Reservation {
 public:
  explicit Reservation(BlockPool& pool) : pool_(pool) {}
  ~Reservation() {
    while (!blocks_.empty()) {
      pool_.give_back(take());
    }
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  void allow_spare_blocks(bool is_allowed) { may_use_spare_ = is_allowed; }

  // Tries to hold `count` blocks. It takes either all the blocks that it lacks, or none.
  [[nodiscard]] bool reserve(size_t count) {
    wanted_ = count;
    return take_missing(missing());
  }

  // Tries again for the last count, and keeps the blocks that it gets even if they are too few.
  [[nodiscard]] bool gather() { return take_missing(1); }

  // Returns the count last given to reserve().
  size_t wanted() const { return wanted_; }

  // Hands over one reserved block.
  std::byte* take() noexcept { return blocks_.pop().data; }

 private:
  size_t missing() const { return wanted_ - std::min(wanted_, blocks_.size()); }

  bool take_missing(size_t least) {
    if (missing() != 0) {
      pool_.take(least, missing(), may_use_spare_, blocks_);
    }
    return missing() == 0;
  }

  BlockPool& pool_;
  BlockStack blocks_;
  size_t wanted_ = 0;
  bool may_use_spare_ = false;
};

}  // namespace saekin::storage
