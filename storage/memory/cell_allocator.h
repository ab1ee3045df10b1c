#pragma once

#include <cstddef>

#include "storage/memory/block_pool.h"
#include "storage/memory/intrusive_list.h"
#include "storage/memory/kept_quota.h"

namespace saekin::storage {

// Allocates cells of one size from the pool's blocks, for data that compaction cannot move. Whole
// blocks count against the kept quota. An empty block returns to the pool if the other blocks have
// enough free cells. Not thread-safe.
class CellAllocator {
 public:
  CellAllocator(size_t cell_bytes, BlockPool& pool, KeptQuota& quota);
  CellAllocator(const CellAllocator&) = delete;
  CellAllocator& operator=(const CellAllocator&) = delete;

  size_t cell_bytes() const { return cell_bytes_; }

  // Returns how many blocks reserve() must take so that `count` cells are free.
  size_t blocks_needed(size_t count) const;
  void reserve(size_t count, Reservation& reservation);

  // A free cell must have been reserved.
  void* allocate();
  void release(void* cell);
  // Gives the last blocks back to the pool. No cell may be in use.
  void release_blocks();

  size_t bytes() const { return blocks_ * block_bytes; }

 private:
  struct FreeCell {
    FreeCell* next;
  };

  // Each block starts with this header.
  struct alignas(64) Header {
    ListLinks<Header> links{};
    FreeCell* free = nullptr;
    size_t used = 0;
  };

  void add_to_free(Header& block, void* cell);
  void give_back(Header& block);

  const size_t cell_bytes_;
  const size_t cells_per_block_;
  BlockPool& pool_;
  KeptQuota& quota_;
  IntrusiveList<Header, &Header::links> blocks_with_room_;
  size_t blocks_ = 0;
  size_t free_cells_ = 0;
};

}  // namespace saekin::storage
