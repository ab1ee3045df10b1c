#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

#include "storage/memory/block_pool.h"
#include "storage/memory/chunk.h"
#include "storage/memory/intrusive_list.h"
#include "storage/memory/segment.h"

namespace saekin::storage {

// Segments whose dead bytes are within a factor of two share a waste class. A segment in
// class 0 has no dead bytes.
constexpr uint8_t waste_class_of(size_t dead_bytes) {
  return static_cast<uint8_t>(std::bit_width(dead_bytes));
}

// Allocates a shard's chunks. It appends them to the open segment, and queues full segments by age.
// Releasing a chunk leaves a hole, and compacting a segment closes its holes.
//
// A segment returns to the pool when its last chunk is released, unless it is open or detached.
// The caller holds the shard's lock, except where noted.
class SegmentAllocator {
 public:
  static constexpr uint64_t nothing_queued = std::numeric_limits<uint64_t>::max();

  // compact() calls this for each chunk that it has moved. `from` is no longer readable.
  using OnMove = std::function<void(const Chunk* from, Chunk& to)>;

  explicit SegmentAllocator(BlockPool& pool) : pool_(pool) {}

  bool has_room(size_t bytes) const {
    return open_ != nullptr && open_->used_bytes + bytes <= block_bytes;
  }
  // Returns enough blocks for chunks whose padded sizes add up to `bytes`.
  size_t blocks_needed(size_t bytes) const;

  // Returns space for a chunk, which the caller must then construct there.
  std::byte* allocate(size_t bytes, Reservation& reservation);
  // Changes a chunk's length, which must still fit in its padded size.
  void resize(Chunk& chunk, size_t bytes);
  void release(Chunk& chunk);

  Segment& segment_of(const Chunk& chunk) const { return pool_.segment_of(&chunk); }
  Segment* open_segment() const { return open_; }
  // Returns the front of the queue, or the open segment if that is older than every queued one. A
  // long item that starts in the open segment fills queued ones, and must be evictable too.
  Segment* next_to_age() const;
  // Returns a segment of the highest waste class, or null if that class is below
  // `waste_class_min`, which must be above 0.
  Segment* most_wasteful(uint8_t waste_class_min) const;

  // To clean a segment, detach it, release any of its chunks, then call requeue() or compact().
  void detach(Segment& segment);
  void requeue(Segment& segment);
  // This needs no free block: when the open segment is full, `segment` becomes the open one.
  void compact(Segment& segment, const OnMove& on_move);

  // Queues the open segment, or returns it to the pool if it has no chunk.
  void close_open_segment();

  // Marks every segment as flushed. Later chunks go to new segments.
  void flush();
  bool is_flushed(const Chunk& chunk) const {
    return flushed_segments_ != 0 && segment_of(chunk).flushed;
  }
  void clear_flushed(Segment& segment);

  // These walk over the queue. The walk stays valid whatever changes between its steps.
  void start_walk() { walk_ = queue_.front(); }
  bool walking() const { return walk_ != nullptr; }
  Segment& walk();

  // These are hints for choosing a shard to clean. They may be read without the lock.
  uint64_t oldest_position() const { return oldest_position_.load(std::memory_order_relaxed); }
  uint8_t worst_waste_class() const { return worst_waste_class_.load(std::memory_order_relaxed); }

 private:
  using AgeQueue = IntrusiveList<Segment, &Segment::by_age>;
  using WasteList = IntrusiveList<Segment, &Segment::by_waste>;
  static constexpr uint8_t waste_class_max = waste_class_of(block_bytes);

  void open(std::byte* block);
  std::byte* append(size_t bytes);
  void add_hole(std::byte* start, size_t bytes);
  void classify(Segment& segment);
  void set_waste_class(Segment& segment, uint8_t waste_class);
  void publish_oldest();

  BlockPool& pool_;
  Segment* open_ = nullptr;
  size_t flushed_segments_ = 0;
  AgeQueue queue_;
  Segment* walk_ = nullptr;
  std::atomic<uint64_t> oldest_position_{nothing_queued};
  std::atomic<uint8_t> worst_waste_class_{0};
  std::array<WasteList, waste_class_max + 1> by_waste_;  // The list of class 0 stays empty.
};

}  // namespace saekin::storage
