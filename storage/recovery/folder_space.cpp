#include "storage/recovery/folder_space.h"

#include <algorithm>

#include "storage/journal/entry.h"

namespace saekin::storage {
namespace {

constexpr uint64_t one_mebibyte = uint64_t{1024} * 1024;

// A snapshot is due when the folder is this much larger than the live data.
constexpr uint64_t folder_percent_of_live_max = 135;
constexpr uint64_t folder_allowance_bytes = 64 * one_mebibyte;
constexpr uint64_t garbage_bytes_min = 4 * one_mebibyte;
// A snapshot leaves this much of the disk free for the journal, or its own size if that is less.
constexpr uint64_t journal_bytes_spared = 4 * one_mebibyte;

// A compaction copies all the live data, so it must free at least this share of the folder.
constexpr uint64_t folder_bytes_per_garbage_byte_max = 64;
// Writers may be waiting for a step of a compaction, so it is short.
constexpr uint64_t compaction_step_bytes_max = 8 * one_mebibyte;
// Some file systems report no size. This stands for it, and cannot overflow a sum.
constexpr uint64_t free_bytes_max = uint64_t{1} << 60;

uint64_t excess_of(uint64_t bytes, uint64_t limit) {
  return bytes - std::min(bytes, limit);
}

uint64_t positive_part(int64_t bytes) {
  return static_cast<uint64_t>(std::max<int64_t>(bytes, 0));
}

uint64_t live_bytes_of(const Engine& engine) {
  const Statistics stored = engine.shards.statistics();
  // An extension takes about this much more in an entry than in an item.
  constexpr uint64_t extension_growth_bytes = 10;
  return stored.item_bytes + stored.extended_items * extension_growth_bytes -
         stored.index_keys_bytes - stored.items * (sizeof(Item) - entry_header_bytes);
}

// A cluster's backlog of older journals is left out.
uint64_t size_of_data_files(const Folder& folder, uint64_t snapshot_generation) {
  uint64_t sum = 0;
  for (const FileName& name : list_data_files(folder)) {
    sum += name.generation >= snapshot_generation ? folder.size_of(name.text()) : 0;
  }
  return sum;
}

}  // namespace

FolderSpace::FolderSpace(const Folder& folder, const Engine& engine, Journal& journal,
                         const FolderState& state)
    : budget_(journal.budget()),
      live_bytes_(live_bytes_of(engine)),
      folder_bytes_(
          excess_of(size_of_data_files(folder, state.snapshot_generation), state.skipped_bytes)),
      free_bytes_(std::min(folder.free_bytes(), free_bytes_max)),
      is_full_(journal.is_full()),
      uncounted_live_bytes_(std::min(state.uncounted_live_bytes, live_bytes_)),
      bytes_since_compaction_(journal.end() - std::max(journal.start(), state.compacted_at)) {}

bool FolderSpace::has_room_for_snapshot() const {
  return spare_bytes() > std::min(live_bytes_, journal_bytes_spared);
}

uint64_t FolderSpace::bytes_before_snapshot() const {
  uint64_t bytes_max = live_bytes_ / 100 * folder_percent_of_live_max + folder_allowance_bytes;
  // On a small disk, the snapshot must start while it still fits. It waits until it can free a fair
  // share of the folder, because it would otherwise run all the time.
  if (spare_bytes() != 0) {
    const uint64_t worthwhile_bytes = live_bytes_ + live_bytes_ / 4 + garbage_bytes_min;
    const uint64_t last_chance_bytes =
        occupied_bytes() + excess_of(spare_bytes() / 2, garbage_bytes_min);
    bytes_max = std::min(bytes_max, std::max(worthwhile_bytes, last_chance_bytes));
  }
  return excess_of(bytes_max, occupied_bytes());
}

uint64_t FolderSpace::snapshot_allowance_min() const {
  return spare_bytes() != 0 ? std::min(folder_allowance_bytes, spare_bytes() / 4)
                            : folder_allowance_bytes;
}

// A new item takes space twice, because the snapshot may also copy it.
uint64_t FolderSpace::snapshot_allowance_max() const {
  return spare_bytes() / 3;
}

bool FolderSpace::needs_compaction() const {
  if (!is_full_ && has_room_for_snapshot()) {
    return false;
  }
  const uint64_t worthwhile_bytes =
      std::max({usable_bytes(), occupied_bytes() / folder_bytes_per_garbage_byte_max, share() / 4});
  const uint64_t garbage_bytes = excess_of(occupied_bytes(), live_bytes_ + uncounted_live_bytes_);
  const bool deletions_need_room =
      is_full_ && deletion_room() < share() / 2 && bytes_since_compaction_ >= share() / 4;
  return garbage_bytes >= worthwhile_bytes || deletions_need_room;
}

uint64_t FolderSpace::bytes_before_measuring_again() const {
  return std::max(bytes_before_full(), share() / 4);
}

// A margin is left for the requests that are under way when the room ends.
uint64_t FolderSpace::bytes_before_full() const {
  constexpr uint64_t margin_bytes = 3 * one_mebibyte;
  const uint64_t bytes =
      is_full_ ? excess_of(deletion_room(), share() / 2) : excess_of(usable_bytes(), margin_bytes);
  return bytes / 2;
}

uint64_t FolderSpace::bytes_per_compaction_step() const {
  return std::min(std::max(share(), usable_bytes() / 4), compaction_step_bytes_max);
}

// Returns the size of the frames, and of the part of the reserve that rewriting them would release.
uint64_t FolderSpace::occupied_bytes() const {
  return excess_of(folder_bytes_, positive_part(budget_.allocated_bytes())) +
         positive_part(budget_.copy_room().appended_bytes);
}

// A disk can be full while it reports free space, because of a quota.
uint64_t FolderSpace::usable_bytes() const {
  return is_full_ ? 0 : free_bytes_ + positive_part(budget_.room_for(DiskPriority::normal));
}

// Returns the disk space that would be left beside a new snapshot and its new journal.
uint64_t FolderSpace::spare_bytes() const {
  return excess_of(free_bytes_, live_bytes_ + positive_part(budget_.allocated_bytes()));
}

uint64_t FolderSpace::share() const {
  return positive_part(budget_.share());
}

uint64_t FolderSpace::deletion_room() const {
  return positive_part(budget_.room_for(DiskPriority::deletion));
}

}  // namespace saekin::storage
