#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace saekin::storage {

// Says how far a journal record may reach into the reserve of disk space.
enum class DiskPriority : uint8_t {
  normal,      // It leaves the whole reserve.
  deletion,    // It only removes items. It leaves what a compaction needs.
  compaction,  // It may take all the allocated space.
  forced,      // It is a due flush or the start of a term, and is never refused.
};

// A compaction copies items before it frees their old entries. This says how much more space it can
// need than it has freed, for some part of a folder.
struct CopyRoom {
  int64_t largest_frame_bytes = 0;
  // An item is copied at its first entry, but its appends are freed only later.
  int64_t appended_bytes = 0;

  int64_t bytes() const { return largest_frame_bytes + appended_bytes; }
  CopyRoom operator+(const CopyRoom& other) const {
    return {std::max(largest_frame_bytes, other.largest_frame_bytes),
            appended_bytes + other.appended_bytes};
  }
};

// Accounts for the disk space that is allocated to the journal and that no record has taken.
//
// Deleting an item writes to the journal, and so does a compaction before it can free anything. The
// last of the space is therefore a reserve. It is one share for deletions, and one share and the
// CopyRoom for a compaction. Not thread-safe.
class DiskBudget {
 public:
  // A share grows with the data, so that a compaction, which copies all the data, is worth its
  // cost by the time that deletions have used their share.
  static int64_t share_for(uint64_t stored_bytes) {
    constexpr uint64_t bytes_min = uint64_t{256} * 1024;
    constexpr uint64_t stored_bytes_per_byte = 128;
    return static_cast<int64_t>(bytes_min + stored_bytes / stored_bytes_per_byte);
  }

  // A disk may be too full for the reserve from the start. Deletions then get part of what is free.
  DiskBudget(uint64_t stored_bytes, const CopyRoom& loaded, uint64_t free_bytes)
      : share_(share_for(stored_bytes)), copy_room_(loaded) {
    const auto free = static_cast<int64_t>(std::min<uint64_t>(free_bytes, unlimited));
    compaction_bytes_max_ = free - std::min(free / 2, share_);
  }

  int64_t allocated_bytes() const { return allocated_bytes_; }
  int64_t share() const { return share_; }
  const CopyRoom& copy_room() const { return copy_room_; }

  // Returns how many bytes a record may take, which is negative if the reserve is incomplete.
  // `added` is the room that the record itself will need.
  int64_t room_for(DiskPriority priority, const CopyRoom& added = {}) const {
    if (priority == DiskPriority::normal) {
      return allocated_bytes_ - 2 * share_ - (copy_room_ + added).bytes();
    }
    if (priority == DiskPriority::deletion) {
      const int64_t compaction_bytes = std::min(copy_room_.bytes() + share_, compaction_bytes_max_);
      return allocated_bytes_ - std::max<int64_t>(compaction_bytes - borrowed_bytes_, 0);
    }
    return priority == DiskPriority::compaction ? allocated_bytes_ : unlimited;
  }

  // A forced record can leave a deficit, which the next allocation repays.
  void take(int64_t bytes, DiskPriority priority, const CopyRoom& added) {
    allocated_bytes_ -= bytes;
    if (priority == DiskPriority::normal) {
      copy_room_ = copy_room_ + added;
      recent_copy_room_ = recent_copy_room_ + added;
    } else if (priority == DiskPriority::compaction) {
      borrowed_bytes_ += bytes;
    }
  }

  void add(int64_t bytes) { allocated_bytes_ += bytes; }
  // Call this once the whole reserve has been allocated, with shares of this size.
  void complete_reserve(int64_t share) {
    share_ = share;
    compaction_bytes_max_ = unlimited;
  }
  // Call this when a compaction has freed space.
  void repay(int64_t freed_bytes) { borrowed_bytes_ -= std::min(borrowed_bytes_, freed_bytes); }

  // A snapshot or a compaction rewrites all the frames that were there when it began.
  void begin_rewrite() {
    recent_copy_room_ = {};
    borrowed_bytes_ = 0;
  }
  void end_rewrite(int64_t largest_item_bytes) {
    copy_room_ = recent_copy_room_ + CopyRoom{.largest_frame_bytes = largest_item_bytes};
    borrowed_bytes_ = 0;
  }

 private:
  static constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

  int64_t allocated_bytes_ = 0;
  int64_t share_;
  CopyRoom copy_room_;
  CopyRoom recent_copy_room_;  // This is for the frames since the last rewrite began.
  int64_t compaction_bytes_max_;
  int64_t borrowed_bytes_ = 0;  // A compaction has taken this much more than it has freed.
};

}  // namespace saekin::storage
