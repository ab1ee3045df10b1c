#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "storage/base/expiry.h"
#include "storage/base/member_range.h"
#include "storage/base/shard_mutex.h"
#include "storage/index/leaf_directory.h"
#include "storage/memory/segment_allocator.h"

namespace saekin::storage {

// Named lists of members in byte order. Each member has an expiry. The caller holds mutex().
//
// All the lists share one sorted sequence of entries, so a list with one member costs only one
// entry. The sequence is cut into leaves that are only as large as their contents and that
// compaction can move. The memory in use therefore depends on the members, and hardly on the order
// in which they were added or removed.
class SortedLists {
 public:
  // A list's name and one member may have this many bytes together.
  static constexpr size_t text_bytes_max = LeafDirectory::separator_bytes_max - 1;

  // It gets a member and its expiry, and returns false to end the scan.
  using Visit = absl::FunctionRef<bool(std::string_view, UnixTime)>;

  // Where prefetch() has found a member's leaf. A stale or empty hint only costs another search.
  struct Hint {
    LeafDirectory::Position position;
    uint64_t directory_version;
  };

  // Without `has_expiries`, every expiry must be `never`, and takes no memory.
  SortedLists(BlockPool& pool, KeptQuota& quota, bool has_expiries);

  ShardMutex& mutex() { return mutex_; }
  // Returns the number of members in all the lists. Expired members are included.
  size_t size() const { return size_; }
  // Returns how much of the kept quota the lists use.
  size_t bytes() const { return leaf_bytes_ + directory_.bytes(); }

  // Returns about how much of the kept quota a member uses, or would use.
  ptrdiff_t entry_bytes(std::string_view list, std::string_view member) const;
  // Returns how many blocks this many calls of add() may take. A call of remove() or compact() can
  // make that number too low, so a transaction adds first.
  size_t blocks_needed(size_t additions) const;

  // Starts loading the leaf that a change to this member will search. The member may be too long,
  // because a transaction checks its limits later.
  Hint prefetch(std::string_view list, std::string_view member) const;
  // The member must be absent and not empty, and its memory must have been reserved.
  void add(std::string_view list, std::string_view member, UnixTime expiry,
           Reservation& reservation, const Hint& hint = {}) noexcept;
  // For these two, the member must be present.
  void set_expiry(std::string_view list, std::string_view member, UnixTime expiry) noexcept;
  void remove(std::string_view list, std::string_view member, const Hint& hint = {}) noexcept;
  // Gives the holes that changes have left back to the pool. Call it after each transaction.
  void compact() noexcept;
  // Gives all the memory back to the pool. No other call may follow.
  void release_memory() noexcept;

  // These two include expired members.
  bool contains_all(std::string_view list, std::span<const std::string> members) const;
  void scan(std::string_view list, const MemberRange& range, Visit visit) const;

  // This leaves out the members that have expired at `now`. The members must be UTF-8.
  bool has_more_than(size_t count, std::string_view list, UnixTime now) const;

 private:
  using Position = LeafDirectory::Position;

  Position find(const ListEntry& entry, const Hint& hint = {}) const;
  bool has_other_member(std::string_view list, std::string_view member) const;
  void scan_between(const ListEntry& low, const ListEntry& high, bool is_descending,
                    Visit visit) const;
  size_t size_with_expired(std::string_view list) const;

  bool compact_one_segment(size_t dead_bytes_min);
  void charge(ptrdiff_t leaf_growth);
  ListLeaf& allocate_leaf(size_t used_bytes, Reservation& reservation);
  ListLeaf& copy_leaf(const ListLeaf& leaf, size_t first, size_t end, Reservation& reservation);
  void release_leaf(ListLeaf& leaf);
  void make_room(Position position, Reservation& reservation);
  void shrink(ListLeaf& leaf);
  bool merge_with_next(Position left);

  ShardMutex mutex_;
  const bool has_expiries_;
  BlockPool& pool_;
  KeptQuota& quota_;
  SegmentAllocator allocator_;
  LeafDirectory directory_;
  size_t size_ = 0;
  size_t leaf_bytes_ = 0;
  bool has_removed_ = false;  // A member was removed since the last compaction.
};

}  // namespace saekin::storage
