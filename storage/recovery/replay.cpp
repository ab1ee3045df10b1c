#include "storage/recovery/replay.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <deque>
#include <future>
#include <vector>

#include "storage/engine/collection_changes.h"
#include "storage/engine/transaction.h"
#include "storage/recovery/replay_lane.h"

namespace saekin::storage {
namespace {

// Every lane decodes all the entries, so more lanes than this gain little.
constexpr size_t lanes_max = 4;
// The lanes wait for each other each time that they have read this share of the memory limit. A
// lane that ran far behind would evict the newest items of the others.
constexpr size_t steps_per_memory_limit = 64;
constexpr uint64_t entries_between_reports = 2'000'000;

// Each lane holds a whole frame, and builds the whole value for an append. The heap may keep that
// memory resident after the load, so very long values allow fewer lanes.
size_t lane_count_for(const Verification& verification, const Engine& engine) {
  constexpr size_t bytes_in_all_lanes_max = size_t{8} * 1024 * 1024;
  const CopyRoom& copies = verification.copy_room;
  const size_t bytes_per_lane = std::max<size_t>(copies.largest_frame_bytes, 1) +
                                (copies.appended_bytes != 0 ? engine.item_bytes_max : 0);
  const size_t affordable = std::max<size_t>(bytes_in_all_lanes_max / bytes_per_lane, 1);
  return std::min({engine.threads, engine.shards.all().size(), affordable, lanes_max});
}

// Growing a full table hashes its keys again, so the tables grow while they are empty. The estimate
// may be too high, so this is done only if extra pages cannot make the load evict anything.
void grow_tables(const Verification& verification, Engine& engine) {
  // An item and its table slot are at most this much larger than its journal entry.
  constexpr uint64_t overhead_bytes_max = 40;
  const uint64_t bytes_max = verification.bytes() + verification.entries * overhead_bytes_max;
  if (bytes_max > engine.memory_bytes / 4 * 3) {
    return;
  }
  const uint64_t items = std::min(verification.item_estimate.items(), verification.entries);
  for (const auto& shard : engine.shards.all()) {
    shard->table().grow_for(items / engine.shards.all().size());
  }
}

class Replay {
 public:
  Replay(const Verification& verification, Engine& engine, Headroom& headroom,
         const Reporter& reporter, uint64_t flushes)
      : entries_(verification.entries),
        bytes_per_step_(engine.memory_bytes / steps_per_memory_limit),
        reporter_(reporter) {
    const size_t count = lane_count_for(verification, engine);
    for (size_t index = 0; index < count; ++index) {
      lanes_.emplace_back(ReplayLane::Identity{index, count}, verification, engine, headroom,
                          flushes);
    }
  }

  void read(const FileReader& file, UnixTime clock) {
    for (ReplayLane& lane : lanes_) {
      lane.open(file, clock);
    }
    for (bool has_more = true; has_more; report_progress()) {
      has_more = step();
    }
  }

  ReplayLane& first_lane() { return lanes_.front(); }

  size_t largest_value_bytes() const {
    return std::ranges::max_element(lanes_, {}, &ReplayLane::largest_value_bytes)
        ->largest_value_bytes();
  }

 private:
  // If a lane throws, the futures' destructors wait for the others.
  bool step() {
    std::vector<std::future<bool>> others;
    for (size_t index = 1; index < lanes_.size(); ++index) {
      others.push_back(
          std::async(std::launch::async, &ReplayLane::read, &lanes_[index], bytes_per_step_));
    }
    const bool has_more = first_lane().read(bytes_per_step_);
    for (std::future<bool>& other : others) {
      other.get();
    }
    return has_more;
  }

  void report_progress() {
    const uint64_t entries_read = first_lane().entries_read();
    if (entries_read >= entries_reported_ + entries_between_reports) {
      reporter_.info(absl::StrCat("loading: ", entries_read * 100 / entries_, "%"));
      entries_reported_ = entries_read;
    }
  }

  const uint64_t entries_;
  const uint64_t bytes_per_step_;
  const Reporter& reporter_;
  std::deque<ReplayLane> lanes_;
  uint64_t entries_reported_ = 0;
};

}  // namespace

size_t replay(const Verification& verification, Engine& engine, Headroom& headroom,
              const Reporter& reporter) {
  if (verification.collections) {
    restore_collections(engine, *verification.collections);
  }
  const UnixTime now = engine.clock.now();
  const bool flush_is_due =
      verification.flush_at <= std::max(verification.journals.back().clock, now);
  grow_tables(verification, engine);
  Replay replay(verification, engine, headroom, reporter,
                verification.flushes + (flush_is_due ? 1 : 0));
  replay.read(*verification.snapshot, verification.journals.front().clock);
  for (const Verification::JournalFile& journal : verification.journals) {
    replay.read(journal.reader, journal.clock);
  }
  for (const auto& shard : engine.shards.all()) {
    shard->table().shrink_to_fit();
  }
  ReplayLane& lane = replay.first_lane();
  engine.is_follower ? lane.restore_leases() : lane.advance_sequences();
  const Change pending_flush{.kind = Change::Kind::flush_at,
                             .number = flush_is_due ? now : verification.flush_at};
  static_cast<void>(Transaction(engine, Origin::replay).commit(pending_flush));
  return replay.largest_value_bytes();
}

}  // namespace saekin::storage
