#include "storage/recovery/data_folder.h"

#include <absl/strings/str_cat.h>

#include "storage/engine/clock_steps.h"
#include "storage/engine/sequences.h"
#include "storage/journal/frame_cursor.h"
#include "storage/recovery/cut.h"
#include "storage/recovery/load.h"
#include "storage/recovery/manifest.h"
#include "storage/recovery/orphans.h"
#include "storage/recovery/repair.h"
#include "storage/recovery/verification.h"

namespace saekin::storage {
namespace {

// A snapshot is due when replaying the appends would copy this much, which takes seconds.
constexpr uint64_t replay_copy_allowance_bytes = uint64_t{8} * 1024 * 1024 * 1024;
constexpr uint64_t replay_copies_of_live_max = 16;
// Each start adds a journal, and a load opens all the journals at once.
constexpr size_t files_max = 16;

HighWater high_water_at(TimePoint time, const Engine& engine) {
  const auto nanoseconds = static_cast<uint64_t>(time.time_since_epoch().count());
  return {.clock = Clock::to_unix_time(time),
          .cas = std::max(nanoseconds, engine.shards.highest_cas()),
          .clock_offset = engine.clock.offset()};
}

}  // namespace

DataFolder::DataFolder(Folder& folder, Engine& engine, Config config)
    : folder_(folder), engine_(engine), config_(std::move(config)) {
  config_.reporter.info("reading " + folder.path());
  Verification verification = verify_folder(folder);
  has_single_node_data_ = verification.has_single_node_data();
  if (adopt_newer_rules(verification, engine, config_.may_drop_rules, config_.cluster)) {
    config_.reporter.info(
        "keeping the rules that were applied to the running server, in place of those of --rules");
  }
  if (config_.cluster) {
    check_suits_cluster(verification, folder.path(), engine.rules.schema(), *config_.cluster);
    engine.is_follower = verification.is_of_cluster();
  } else {
    verification.history.forget_terms();
  }
  const bool may_drop_rules =
      config_.may_drop_rules || (config_.cluster && config_.cluster->etcd_confirms_rules);
  Loaded loaded =
      load_folder(verification, folder.path(), engine, may_drop_rules, config_.reporter);
  last_old_format_generation_ = verification.last_old_format_generation;
  largest_loaded_value_bytes_ = loaded.largest_value_bytes;
  time_of_load_ = loaded.time;
  orphans_ = std::move(loaded.orphans);
  start_journal(verification, loaded.rules_have_changed);
  if (engine.is_follower) {
    return;
  }

  // Two things may have happened while the server was stopped, and are journaled now: a delayed
  // flush came due, and records expired that had children.
  advance_engine_clock(engine, engine.clock.time_point());
  remove_orphans();
  if (config_.cluster) {
    journal_->sync();
    engine.is_replicated = true;
    engine.is_follower = true;
  }
}

void DataFolder::remove_orphans() {
  if (storage::remove_orphans(engine_, orphans_, Origin::live)) {
    orphans_ = {};
    engine_.may_have_orphans = false;
  }
}

// The time goes into the journal's header first. A client then cannot see an item expire, and see
// it again after a restart with an earlier clock.
void DataFolder::tick(TimePoint now) {
  const auto rules_lock = engine_.rules_lock.share();
  journal_->note(high_water_at(now, engine_));
  advance_engine_clock(engine_, now);
  journal_->look_for_room();
}

uint64_t DataFolder::bytes_before_snapshot() {
  std::vector<FileName> files = list_data_files(folder_);
  std::erase_if(
      files, [this](const FileName& name) { return name.generation < state_.snapshot_generation; });
  const bool has_old_format =
      !files.empty() && files.front().generation <= last_old_format_generation_;
  const FolderSpace measured = space();
  const bool loads_slowly =
      engine_.replay_copy_bytes >
      replay_copy_allowance_bytes + replay_copies_of_live_max * measured.live_bytes();
  const bool is_due = has_old_format || files.size() > files_max || loads_slowly;
  return is_due ? 0 : measured.bytes_before_snapshot();
}

std::optional<std::string> DataFolder::lost_file() const {
  const FileName snapshot{state_.snapshot_generation, FileName::Kind::snapshot};
  if (folder_.size_of(snapshot.text()) != state_.snapshot_bytes) {
    return folder_.path_of(snapshot.text());
  }
  for (uint64_t number = snapshot.generation; number < journal_->next_generation(); ++number) {
    if (const FileName name{number, FileName::Kind::journal}; folder_.size_of(name.text()) == 0) {
      return folder_.path_of(name.text());
    }
  }
  return std::nullopt;
}

void DataFolder::take_snapshot() {
  Snapshot snapshot = begin_snapshot();
  while (snapshot.step()) {
  }
  snapshot.publish();
}

// A follower may not have applied its whole journal, so it cannot save its data again.
void DataFolder::close() {
  if (!engine_.is_follower) {
    for (const Key& sequence : engine_.rules.sequences()) {
      end_lease(engine_, sequence);
    }
  }
  journal_->note(high_water_at(engine_.clock.time_point(), engine_));
  if (!engine_.is_follower && lost_file()) {
    take_snapshot();
  }
  journal_->close();
}

void DataFolder::cut(Position position) {
  const History history = journal_->history();
  if (position >= history.walk_end()) {
    cut_journals(folder_, {journal_->folder_id(), history.snapshot_generation(), 0},
                 FrameCursor::after(folder_, history, position).place());
  }
}

// Each run starts a new journal, so that the clock only goes forwards within one file.
void DataFolder::start_journal(const Verification& verification, bool rules_have_changed) {
  std::unique_ptr<FileWriter> last_file;
  if (!verification.is_new()) {
    last_file = reopen_last_journal(folder_, verification, config_.reporter);
    state_.skipped_bytes = finish_skipping(folder_, verification);
  }
  Journal::Start start{
      .last_file = std::move(last_file),
      .folder_id = verification.folder_id != 0 ? verification.folder_id : new_folder_id(),
      .position = verification.position,
      .high_water = high_water_at(engine_.clock.time_point(), engine_),
      .copy_room = verification.copy_room,
      .history = verification.history,
      .stored_bytes = [this] { return engine_.shards.pool().blocks_in_use() * block_bytes; }};
  journal_.emplace(folder_, std::move(start), engine_.clock, config_.sync_policy, config_.reporter);

  // A follower must get no frame of an older format, and none that was written under other rules.
  const bool joins_cluster = config_.cluster && !verification.is_of_cluster();
  engine_.is_replicated = engine_.is_follower.load();
  if (verification.is_new() || rules_have_changed || joins_cluster) {
    take_snapshot();
    backlog_.trim(folder_, *journal_, 0);
  } else {
    const FileName& name = verification.snapshot->name();
    state_.snapshot_generation = name.generation;
    state_.snapshot_bytes = folder_.size_of(name.text());
    const uint64_t generation = journal_->next_generation();
    journal_->rotate();
    update_manifest(folder_, {journal_->folder_id(), name.generation, generation});
  }
  if (last_old_format_generation_ != 0) {
    config_.reporter.info(absl::StrCat("upgrading ", folder_.path(), " to format version ",
                                       format_version, "; earlier releases cannot open it now"));
  }
  engine_.attach(*journal_, /*tracks_every_change=*/config_.cluster.has_value());
}

}  // namespace saekin::storage
