#include "storage/memory/segment_allocator.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <new>

namespace saekin::storage {

size_t SegmentAllocator::blocks_needed(size_t bytes) const {
  if (has_room(bytes)) {
    return 0;
  }
  constexpr size_t sure_bytes_per_block = block_bytes - chunk_bytes_max;
  return (bytes + sure_bytes_per_block - 1) / sure_bytes_per_block;
}

std::byte* SegmentAllocator::allocate(size_t bytes, Reservation& reservation) {
  assert(bytes <= chunk_bytes_max);
  if (!has_room(padded(bytes))) {
    open(reservation.take());
  }
  return append(padded(bytes));
}

void SegmentAllocator::resize(Chunk& chunk, size_t bytes) {
  assert(padded(bytes) <= padded(chunk.bytes));
  const size_t freed_bytes = padded(chunk.bytes) - padded(bytes);
  chunk.bytes = static_cast<uint16_t>(bytes);
  if (freed_bytes != 0) {
    add_hole(reinterpret_cast<std::byte*>(&chunk) + padded(bytes), freed_bytes);
  }
}

void SegmentAllocator::release(Chunk& chunk) {
  add_hole(reinterpret_cast<std::byte*>(&chunk), padded(chunk.bytes));
}

Segment* SegmentAllocator::most_wasteful(uint8_t waste_class_min) const {
  const uint8_t worst = worst_waste_class();
  return worst >= waste_class_min ? by_waste_[worst].front() : nullptr;
}

Segment* SegmentAllocator::next_to_age() const {
  Segment* const front = queue_.front();
  const bool is_lapped =
      front != nullptr && open_ != nullptr && open_->queued_at < front->queued_at;
  return is_lapped ? open_ : front;
}

void SegmentAllocator::detach(Segment& segment) {
  if (segment.state == Segment::State::open) {
    open_ = nullptr;
  } else {
    if (walk_ == &segment) {
      walk();
    }
    queue_.remove(segment);
    publish_oldest();
  }
  set_waste_class(segment, 0);
  segment.state = Segment::State::detached;
}

void SegmentAllocator::requeue(Segment& segment) {
  assert(segment.state == Segment::State::detached);
  if (segment.dead_bytes == segment.used_bytes) {
    clear_flushed(segment);
    pool_.give_back(segment.data);
    return;
  }
  segment.state = Segment::State::queued;
  segment.queued_at = pool_.next_queue_position();
  queue_.push_back(segment);
  publish_oldest();
  classify(segment);
}

void SegmentAllocator::compact(Segment& segment, const OnMove& on_move) {
  assert(segment.state == Segment::State::detached && !segment.flushed);
  const Segment before = segment;  // Reopening the segment overwrites its descriptor.
  before.for_each_chunk([&](Chunk& chunk) {
    const size_t bytes = padded(chunk.bytes);
    if (!has_room(bytes)) {
      open(before.data);
    }
    std::byte* const destination = append(bytes);
    open_->earliest_expiry = std::min(open_->earliest_expiry, before.earliest_expiry);
    std::memmove(destination, &chunk, bytes);
    on_move(&chunk, *reinterpret_cast<Chunk*>(destination));
  });
  if (open_ != &segment) {
    pool_.give_back(before.data);
  }
}

void SegmentAllocator::flush() {
  close_open_segment();
  flushed_segments_ = 0;
  for (Segment* segment = queue_.front(); segment != nullptr; segment = AgeQueue::next(*segment)) {
    segment->flushed = true;
    segment->earliest_expiry = 0;
    classify(*segment);
    ++flushed_segments_;
  }
}

void SegmentAllocator::clear_flushed(Segment& segment) {
  if (segment.flushed) {
    segment.flushed = false;
    --flushed_segments_;
    classify(segment);
  }
}

Segment& SegmentAllocator::walk() {
  Segment& segment = *walk_;
  walk_ = AgeQueue::next(segment);
  return segment;
}

void SegmentAllocator::open(std::byte* block) {
  close_open_segment();
  open_ = &pool_.segment_of(block);
  *open_ = Segment{.data = block, .queued_at = pool_.next_queue_position()};
}

void SegmentAllocator::close_open_segment() {
  if (Segment* const segment = open_) {
    detach(*segment);
    requeue(*segment);
  }
}

// The hardware prefetcher cannot follow the open segments of all the shards at once. Without these
// prefetches, a write would wait for its own cache misses when it unlocks.
std::byte* SegmentAllocator::append(size_t bytes) {
  constexpr size_t lines_prefetched = 4;
  std::byte* const start = open_->data + open_->used_bytes;
  open_->used_bytes += static_cast<uint32_t>(bytes);
  for (size_t line = 1; line <= lines_prefetched; ++line) {
    __builtin_prefetch(start + bytes + line * cache_line_bytes);
  }
  return start;
}

void SegmentAllocator::add_hole(std::byte* start, size_t bytes) {
  const Chunk hole{.bytes = static_cast<uint16_t>(bytes), .kind = ChunkKind::dead};
  new (start) Chunk(hole);
  Segment& segment = pool_.segment_of(start);
  segment.dead_bytes += static_cast<uint32_t>(bytes);

  const bool empty = segment.dead_bytes == segment.used_bytes;
  if (empty && segment.state == Segment::State::queued) {
    detach(segment);
    requeue(segment);  // This returns an empty segment to the pool.
  } else {
    classify(segment);
  }
}

void SegmentAllocator::classify(Segment& segment) {
  if (segment.state != Segment::State::detached) {
    set_waste_class(segment,
                    segment.flushed ? waste_class_max : waste_class_of(segment.dead_bytes));
  }
}

void SegmentAllocator::set_waste_class(Segment& segment, uint8_t waste_class) {
  if (segment.waste_class == waste_class) {
    return;
  }
  if (segment.waste_class != 0) {
    by_waste_[segment.waste_class].remove(segment);
  }
  if (waste_class != 0) {
    by_waste_[waste_class].push_back(segment);
  }
  segment.waste_class = waste_class;

  uint8_t worst = std::max(worst_waste_class(), waste_class);
  while (worst != 0 && by_waste_[worst].front() == nullptr) {
    --worst;
  }
  worst_waste_class_.store(worst, std::memory_order_relaxed);
}

void SegmentAllocator::publish_oldest() {
  const Segment* const oldest = queue_.front();
  oldest_position_.store(oldest != nullptr ? oldest->queued_at : nothing_queued,
                         std::memory_order_relaxed);
}

}  // namespace saekin::storage
