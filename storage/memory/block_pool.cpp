#include "storage/memory/block_pool.h"

#include <cassert>

namespace saekin::storage {

BlockPool::BlockPool(size_t memory_bytes, size_t blocks_before_huge_pages)
    : block_count_(memory_bytes / (block_bytes + sizeof(Segment))),
      blocks_before_huge_pages_(blocks_before_huge_pages),
      memory_(block_count_ * block_bytes),
      segments_(block_count_) {}

void BlockPool::take(size_t least, size_t most, std::vector<std::byte*>& blocks) {
  const std::lock_guard lock(mutex_);
  if (returned_.size() + (block_count_ - blocks_touched_) < least) {
    return;
  }
  const size_t count = blocks.size() + most;
  while (blocks.size() < count && !returned_.empty()) {
    blocks.push_back(returned_.back());
    returned_.pop_back();
  }
  while (blocks.size() < count && blocks_touched_ < block_count_) {
    blocks.push_back(start() + blocks_touched_ * block_bytes);
    if (++blocks_touched_ == blocks_before_huge_pages_) {
      memory_.prefer_huge_pages();
    }
  }
}

void BlockPool::give_back(std::byte* block) {
  const std::lock_guard lock(mutex_);
  returned_.push_back(block);
}

size_t BlockPool::blocks_in_use() const {
  const std::lock_guard lock(mutex_);
  return blocks_touched_ - returned_.size();
}

std::byte* Reservation::take() {
  assert(!blocks_.empty());
  std::byte* const block = blocks_.back();
  blocks_.pop_back();
  return block;
}

}  // namespace saekin::storage
