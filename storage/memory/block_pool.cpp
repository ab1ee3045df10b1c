#include "storage/memory/block_pool.h"

#include <cassert>

namespace saekin::storage {
namespace {

size_t blocks_in(size_t bytes) {
  return bytes / (block_bytes + sizeof(Segment));
}

std::byte* pop(std::vector<std::byte*>& blocks) {
  assert(!blocks.empty());
  std::byte* const block = blocks.back();
  blocks.pop_back();
  return block;
}

}  // namespace

BlockPool::BlockPool(size_t limit_bytes, size_t limit_bytes_max, size_t blocks_before_huge_pages)
    : blocks_before_huge_pages_(blocks_before_huge_pages),
      memory_(blocks_in(limit_bytes_max) * block_bytes),
      segments_(blocks_in(limit_bytes_max)) {
  set_limit(limit_bytes);
}

void BlockPool::set_limit(size_t bytes) {
  const std::lock_guard lock(mutex_);
  memory_.open_up_to(blocks_in(bytes) * block_bytes);
  segments_.open_up_to(blocks_in(bytes));
  block_limit_ = blocks_in(bytes);
}

bool BlockPool::is_over_limit() const {
  const std::lock_guard lock(mutex_);
  return blocks_resident() > block_limit_;
}

bool BlockPool::retire_free_block() {
  const std::lock_guard lock(mutex_);
  if (returned_.empty()) {
    return false;
  }
  retired_.push_back(pop(returned_));
  memory_.discard(retired_.back(), block_bytes);
  return true;
}

void BlockPool::take(size_t least, size_t most, std::vector<std::byte*>& blocks) {
  const std::lock_guard lock(mutex_);
  const size_t fresh = block_limit_ - std::min(block_limit_, blocks_resident());
  const size_t available = returned_.size() + fresh;
  if (available < least) {
    return;
  }
  for (size_t taken = 0; taken < std::min(most, available); ++taken) {
    blocks.push_back(returned_.empty() ? take_fresh() : pop(returned_));
  }
}

void BlockPool::give_back(std::byte* block) {
  const std::lock_guard lock(mutex_);
  returned_.push_back(block);
}

size_t BlockPool::block_limit() const {
  const std::lock_guard lock(mutex_);
  return block_limit_;
}

size_t BlockPool::blocks_in_use() const {
  const std::lock_guard lock(mutex_);
  return blocks_resident() - returned_.size();
}

std::byte* BlockPool::take_fresh() {
  if (!retired_.empty()) {
    if (retired_.size() == 1) {
      memory_.prefer_huge_pages();
    }
    return pop(retired_);
  }
  std::byte* const block = start() + blocks_touched_ * block_bytes;
  if (++blocks_touched_ == blocks_before_huge_pages_) {
    memory_.prefer_huge_pages();
  }
  return block;
}

std::byte* Reservation::take() {
  return pop(blocks_);
}

}  // namespace saekin::storage
