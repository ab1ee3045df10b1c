#include "storage/memory/block_pool.h"

#include <cassert>
#include <utility>

namespace saekin::storage {
namespace {

// Other threads fill these blocks while one thread waits for the next huge page.
constexpr size_t blocks_populated_ahead = 8;

size_t blocks_in(size_t bytes) {
  return bytes / (block_bytes + sizeof(Segment));
}

}  // namespace

void BlockStack::push(Segment& block) noexcept {
  block.by_age.next = top_;
  top_ = &block;
  ++size_;
}

Segment& BlockStack::pop() noexcept {
  assert(!empty());
  Segment& block = *top_;
  top_ = block.by_age.next;
  --size_;
  return block;
}

BlockPool::BlockPool(size_t limit_bytes, size_t limit_bytes_max, size_t blocks_before_huge_pages,
                     size_t spare_blocks)
    : blocks_before_huge_pages_(blocks_before_huge_pages),
      spare_blocks_(spare_blocks),
      memory_(blocks_in(limit_bytes_max) * block_bytes),
      segments_(blocks_in(limit_bytes_max)) {
  set_limit(limit_bytes);
}

void BlockPool::set_limit(size_t bytes) {
  memory_.open_up_to(blocks_in(bytes) * block_bytes);
  segments_.open_up_to(blocks_in(bytes));
  const std::lock_guard lock(mutex_);
  block_limit_ = blocks_in(bytes);
  note_available();
}

bool BlockPool::is_over_limit() const {
  const std::lock_guard lock(mutex_);
  return blocks_resident() > block_limit_;
}

bool BlockPool::retire_free_block() {
  std::unique_lock lock(mutex_);
  if (returned_.empty()) {
    return false;
  }
  Segment& block = returned_.pop();
  lock.unlock();  // Threads that hold a shard's lock wait for this mutex.
  memory_.discard(block.data, block_bytes);
  lock.lock();
  retired_.push(block);
  note_available();
  return true;
}

[[gnu::noinline]] void BlockPool::take(size_t least, size_t most, bool may_use_spare,
                                       BlockStack& blocks) noexcept {
  const std::lock_guard lock(mutex_);
  const size_t withheld = may_use_spare ? 0 : std::min(spare_blocks_, blocks_available());
  const size_t available = blocks_available() - withheld;
  if (available < least) {
    return;
  }
  for (size_t taken = 0; taken < std::min(most, available); ++taken) {
    blocks.push(returned_.empty() ? take_fresh() : returned_.pop());
  }
  note_available();
}

[[gnu::noinline]] void BlockPool::give_back(std::byte* block) noexcept {
  const std::lock_guard lock(mutex_);
  returned_.push(segment_of(block));
  note_available();
}

size_t BlockPool::block_limit() const {
  const std::lock_guard lock(mutex_);
  return block_limit_;
}

size_t BlockPool::blocks_in_use() const {
  const std::lock_guard lock(mutex_);
  return blocks_resident() - returned_.size();
}

size_t BlockPool::blocks_available() const {
  return returned_.size() + block_limit_ - std::min(block_limit_, blocks_resident());
}

// Every write reads the flag's cache line, so the flag is stored only when it changes.
void BlockPool::note_available() {
  if (const bool lacks = blocks_available() < spare_blocks_; lacks != lacks_spare()) {
    lacks_spare_ = lacks;
  }
}

Segment& BlockPool::take_fresh() {
  if (!retired_.empty()) {
    if (retired_.size() == 1) {
      wants_huge_pages_ = true;
      has_grown_ = true;
    }
    return retired_.pop();
  }
  Segment& block = segments_[blocks_touched_];
  block.data = start() + blocks_touched_ * block_bytes;
  if (++blocks_touched_ == blocks_before_huge_pages_) {
    wants_huge_pages_ = true;
  }
  if (blocks_touched_ >= blocks_before_huge_pages_) {
    has_grown_ = true;
  }
  return block;
}

[[gnu::noinline]] void BlockPool::prepare_to_grow() {
  std::unique_lock lock(mutex_);
  has_grown_ = false;
  const bool requests_huge_pages = std::exchange(wants_huge_pages_, false);
  const size_t first = std::max(blocks_populated_, blocks_touched_);
  const size_t wanted_end = std::min(blocks_touched_ + blocks_populated_ahead, block_limit_);
  const size_t end = blocks_populated_ = std::max(first, wanted_end);
  lock.unlock();

  if (requests_huge_pages) {
    memory_.prefer_huge_pages();
  }
  if (end > first) {
    memory_.populate(first * block_bytes, (end - first) * block_bytes);
  }
}

}  // namespace saekin::storage
