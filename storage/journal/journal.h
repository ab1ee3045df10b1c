// How a WriteBatch reaches the disk:
//
// 1. reserve() sets aside disk space and buffer memory for its record. Both were allocated
//    earlier, so reserving makes no system call, and a later write never finds the disk full.
// 2. The transaction appends the record while it still holds its locks. There is one journal, so
//    whatever a crash leaves of it is a state that the store has really been in.
// 3. Before any reply leaves, write() hands all the records so far to the system, as one frame.
// 4. sync() makes them survive a power cut, and then notes in the file's header how far it got.
//
// The locks are taken in this order: sync, file, buffer. Only the buffer's lock is ever taken while
// a shard or an index is locked.

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "storage/base/clock.h"
#include "storage/base/reporter.h"
#include "storage/base/shard_mutex.h"
#include "storage/journal/disk_budget.h"
#include "storage/journal/file_writer.h"
#include "storage/journal/frame_run.h"
#include "storage/journal/history.h"
#include "storage/journal/sync_policy.h"
#include "storage/journal/write_batch.h"

namespace saekin::storage {

class Journal;

// The right to append one batch. It holds the lock of the journal's buffer, so use it at once.
class [[nodiscard]] JournalReservation {
 public:
  JournalReservation() = default;

  explicit operator bool() const { return lock_.owns_lock(); }

  // Appends the batch that was reserved for, and returns its position.
  Position append(std::span<const Change> batch) && noexcept;

 private:
  friend class Journal;
  JournalReservation(Journal& journal, std::unique_lock<ShardMutex> lock)
      : journal_(&journal), lock_(std::move(lock)) {}

  Journal* journal_ = nullptr;
  std::unique_lock<ShardMutex> lock_;
};

// Thread-safe. It starts no thread. After a write or a sync has failed, the contents of the disk
// are unknown, so that call and every later one throws std::runtime_error.
class Journal {
 public:
  // Where an earlier run stopped.
  struct Start {
    std::unique_ptr<FileWriter> last_file;  // This is null in a new folder.
    uint64_t folder_id;
    Position position;
    HighWater high_water;
    CopyRoom copy_room;
    History history;
    // Returns the memory that the data takes now, from which the reserve of disk space is sized.
    std::function<uint64_t()> stored_bytes;
  };

  struct FileEnd {
    FileName name;
    uint64_t offset;
  };

  // The caller must call rotate() next.
  Journal(Folder& folder, Start start, const Clock& clock, SyncPolicy policy, Reporter reporter);

  // Returns an empty reservation if too little disk space or memory is allocated.
  JournalReservation reserve(std::span<const Change> batch, DiskPriority priority);
  // Allocates disk space and memory for the batch. Returns false if the disk is too full. The
  // caller must hold no shard's lock.
  bool make_room(std::span<const Change> batch, DiskPriority priority);
  // Does the same for disk space alone.
  bool allocate(size_t record_bytes, DiskPriority priority);

  // Once the disk has been found full, normal records are refused until look_for_room() finds
  // space. That also allocates the reserve ahead of the first write.
  bool is_full() const { return is_full_; }
  void look_for_room();

  // These keep the reserve in step with snapshots and compactions. DiskBudget describes them.
  DiskBudget budget();
  void begin_rewrite();
  void repay(uint64_t freed_bytes);
  void end_rewrite(uint64_t largest_item_bytes);

  Position start() const { return start_; }
  Position end() const { return end_.load(std::memory_order_acquire); }
  Position written() const { return written_; }
  Position synced() const { return synced_; }
  uint64_t syncs() const { return syncs_; }
  SyncPolicy policy() const { return policy_; }
  uint64_t folder_id() const { return folder_id_; }

  void write();
  // Writes, and returns where the frames end.
  FileEnd write_and_find_end();
  void sync();
  // Also syncs the header that says how far the file is synced. Until then, damage to the latest
  // frames would be mistaken for the unsynced tail that a power cut leaves.
  void sync_with_header();
  // Writes the values to the file's header now. They reach the disk with the next sync.
  void note(const HighWater& high_water);

  // Continues in a new file, and seals and syncs the old one. Returns the position at which the new
  // file starts. If the file cannot be created, it throws std::system_error and continues in the
  // old file. Only one thread may rotate, and only that thread may call next_generation().
  Position rotate();
  uint64_t next_generation() const { return file_ ? file_->name().generation + 1 : 1; }

  // These are for the node of a cluster.
  Term term() const { return term_; }
  History history();
  // The entry that starts the term must be the next record.
  void begin_term(const TermStart& start);
  // Writes one of the leader's frames, which must continue the journal. Nothing else may add
  // records meanwhile. Returns false if the disk is too full.
  bool append(const CheckedFrame& frame);
  // Drops the frames from the place on. Returns false, and does nothing, if it is in an older file.
  bool cut(const FramePlace& place);
  void note_snapshot(uint64_t generation, Position walk_end);
  void forget_files_before(uint64_t generation);

  // Syncs everything and releases the unused disk space. No other call may follow.
  void close();

 private:
  friend class JournalReservation;

  int64_t missing_bytes(size_t record_bytes, DiskPriority priority);
  void grow_buffer(size_t record_bytes);
  void allocate_with_reserve(size_t record_bytes);
  void allocate_part_of_reserve();
  std::optional<std::string> preallocate(int64_t bytes);
  void write_frame();
  void write_outgoing(const FrameHeader& header);
  FrameHeader header_at(Position position) const;
  void attempt(auto step);

  Folder& folder_;
  const uint64_t folder_id_;
  const Position start_;
  const SyncPolicy policy_;
  const Clock& clock_;
  const Reporter reporter_;
  const std::function<uint64_t()> stored_bytes_;
  std::atomic<bool> is_full_{false};  // This changes only under file_mutex_.

  // Every commit writes these members, so they are kept together. buffer_mutex_ guards them.
  alignas(64) ShardMutex buffer_mutex_;
  std::atomic<Position> end_{start_};
  Frame buffer_;
  DiskBudget budget_;

  alignas(64) std::mutex file_mutex_;  // This guards the six members below.
  std::unique_ptr<FileWriter> file_;   // Replacing it needs sync_mutex_ as well.
  Frame outgoing_;
  HighWater high_water_;
  std::atomic<Position> written_{start_};
  History history_;
  std::atomic<Term> term_{history_.last_term()};

  std::mutex sync_mutex_;
  std::atomic<Position> synced_{start_};
  std::atomic<uint64_t> syncs_{0};

  std::mutex failure_mutex_;
  std::string failure_;
};

}  // namespace saekin::storage
