#include "storage/memory/cell_allocator.h"

#include <algorithm>
#include <cassert>
#include <new>

namespace saekin::storage {

CellAllocator::CellAllocator(size_t cell_bytes, BlockPool& pool, KeptQuota& quota)
    : cell_bytes_(cell_bytes),
      cells_per_block_((block_bytes - sizeof(Header)) / cell_bytes),
      pool_(pool),
      quota_(quota) {}

size_t CellAllocator::blocks_needed(size_t count) const {
  const size_t missing = count - std::min(count, free_cells_);
  return (missing + cells_per_block_ - 1) / cells_per_block_;
}

void CellAllocator::reserve(size_t count, Reservation& reservation) {
  while (free_cells_ < count) {
    std::byte* const start = reservation.take();
    ++blocks_;
    quota_.charge(block_bytes);
    Header& block = *new (start) Header;
    for (size_t index = cells_per_block_; index-- != 0;) {
      add_to_free(block, start + sizeof(Header) + index * cell_bytes_);
    }
  }
}

void* CellAllocator::allocate() {
  assert(free_cells_ != 0);
  Header& block = *blocks_with_room_.front();
  FreeCell* const cell = block.free;
  block.free = cell->next;
  if (block.free == nullptr) {
    blocks_with_room_.remove(block);
  }
  ++block.used;
  --free_cells_;
  return cell;
}

void CellAllocator::release(void* cell) {
  std::byte* const start = pool_.start() + pool_.offset_of(cell) / block_bytes * block_bytes;
  Header& block = *reinterpret_cast<Header*>(start);
  add_to_free(block, cell);
  if (--block.used == 0 && free_cells_ >= cells_per_block_ * 3 / 2) {
    give_back(block);
  }
}

void CellAllocator::release_blocks() {
  while (Header* const block = blocks_with_room_.front()) {
    give_back(*block);
  }
}

void CellAllocator::give_back(Header& block) {
  assert(block.used == 0);
  blocks_with_room_.remove(block);
  --blocks_;
  free_cells_ -= cells_per_block_;
  quota_.charge(-ptrdiff_t{block_bytes});
  pool_.give_back(reinterpret_cast<std::byte*>(&block));
}

void CellAllocator::add_to_free(Header& block, void* cell) {
  if (block.free == nullptr) {
    blocks_with_room_.push_back(block);
  }
  block.free = new (cell) FreeCell{block.free};
  ++free_cells_;
}

}  // namespace saekin::storage
