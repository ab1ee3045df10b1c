#include "server/durability/snapshotter.h"

#include <algorithm>
#include <string_view>
#include <system_error>
#include <thread>

#include <spdlog/spdlog.h>

#include "server/durability/disk_failure.h"

namespace saekin::server {
namespace {

using Stopwatch = std::chrono::steady_clock;

// During a snapshot, the journal may grow by its allowance plus this share of the bytes copied so
// far. That keeps the folder below three times the live data plus 256 MiB.
constexpr uint64_t journal_percent_of_copied = 30;

// A step takes about a fifth of this pause, so a worker on the same core seldom waits for two
// steps.
constexpr std::chrono::microseconds pause_between_steps{300};
constexpr std::chrono::seconds pause_after_failure{10};

bool may_try(const Snapshotter::Attempts& attempts) {
  return Stopwatch::now() >= attempts.next_try;
}

// Runs the job. If the disk lacks the room for it, logs that and pauses the job for a while.
void try_job(Snapshotter::Attempts& attempts, std::string_view name, auto job) {
  const auto give_up = [&](const std::runtime_error& error) {
    attempts.next_try = Stopwatch::now() + pause_after_failure;
    attempts.is_running = false;
    ++attempts.failed;
    spdlog::warn("no {} for now: {}", name, error.what());
  };
  attempts.is_running = true;
  try {
    job();
  } catch (const storage::CompactionFailure& error) {
    give_up(error);
  } catch (const std::system_error& error) {
    if (!storage::is_shortage(error)) {
      throw;
    }
    give_up(error);
  }
}

// Returns the job's duration in seconds.
double finish_job(Snapshotter::Attempts& attempts, Stopwatch::time_point started_at) {
  attempts.is_running = false;
  ++attempts.finished;
  return std::chrono::duration<double>(Stopwatch::now() - started_at).count();
}

}  // namespace

void Snapshotter::run(const std::stop_token& stop) {
  while (wakeup_.wait(stop)) {
    if (const std::optional<std::string> path = folder_.lost_file()) {
      save_again(*path, stop);
    }
    if (gate_.cluster() != nullptr) {
      trim_backlog();
    } else if (may_try(compactions_) && folder_.space().needs_compaction()) {
      try_job(compactions_, "compaction", [&] { compact(stop); });
    }
    const bool is_wanted =
        is_wanted_.exchange(false) && Stopwatch::now() > taken_at_ + std::chrono::minutes(1);
    const bool is_requested = is_requested_.exchange(false) || is_wanted;
    if (is_requested || (may_try(snapshots_) && folder_.bytes_before_snapshot() == 0)) {
      try_job(snapshots_, "snapshot", [&] { take(stop); });
    }
    limit_journal();
  }
}

void Snapshotter::request() {
  is_requested_ = true;
  wakeup_.signal();
}

// Without the file, no further write could be loaded again. So if the snapshot fails, the server
// stops.
void Snapshotter::save_again(const std::string& lost_path, const std::stop_token& stop) {
  spdlog::error("{} has been removed or cut while the server runs: saving all the data again",
                lost_path);
  snapshots_.is_running = true;
  or_exit([&] { take(stop); });
}

void Snapshotter::take(const std::stop_token& stop) {
  const Stopwatch::time_point started_at = Stopwatch::now();
  const storage::Position start = gate_.journal_end();
  const storage::FolderSpace space = folder_.space();
  const uint64_t allowance = space.snapshot_allowance_min();
  gate_.limit(ReplyGate::unlimited, start + allowance);

  storage::Snapshot snapshot = folder_.begin_snapshot();
  if (!await_settled(snapshot.start(), stop)) {
    return;
  }
  while (snapshot.step()) {
    if (stop.stop_requested()) {
      return;
    }
    const uint64_t growth_max =
        std::min(allowance + snapshot.bytes() / 100 * journal_percent_of_copied,
                 space.snapshot_allowance_max());
    gate_.limit(ReplyGate::unlimited, start + growth_max);
    if (gate_.journal_end() - start < growth_max / 2) {
      std::this_thread::sleep_for(pause_between_steps);
    }
  }
  if (!await_settled(snapshot.walk_end(), stop)) {
    return;
  }
  snapshot.publish();
  taken_at_ = Stopwatch::now();
  gate_.on_synced();

  const double seconds = finish_job(snapshots_, started_at);
  spdlog::info("took a snapshot of {} items, {} bytes, in {:.2f} s", snapshot.items(),
               snapshot.bytes(), seconds);
}

// A follower's store must hold the earlier journal before the walk begins. And a snapshot must hold
// only committed changes, because it cannot be cut. Returns false if the thread must stop.
bool Snapshotter::await_settled(storage::Position position, const std::stop_token& stop) {
  const CommitGate* const cluster = gate_.cluster();
  while (cluster != nullptr && cluster->settled() < std::min(position, gate_.journal_end())) {
    if (stop.stop_requested()) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// The backlog gives way to the journal and to the next snapshot.
void Snapshotter::trim_backlog() {
  const bool lacks_room = folder_.journal().is_full() || !folder_.space().has_room_for_snapshot();
  folder_.backlog().trim(folder_.folder(), folder_.journal(), lacks_room ? 0 : backlog_bytes_);
}

// When the journal has no room, writers wait for a step that frees some. That is better than
// refusing them.
void Snapshotter::compact(const std::stop_token& stop) {
  const Stopwatch::time_point started_at = Stopwatch::now();
  storage::Compaction compaction = folder_.begin_compaction();
  while (compaction.step()) {
    if (stop.stop_requested()) {
      return;
    }
    const storage::FolderSpace space = folder_.space();
    folder_bytes_ = space.folder_bytes();
    if (space.bytes_before_full() != 0) {
      gate_.limit(ReplyGate::unlimited, gate_.journal_end() + space.bytes_before_full());
    }
    gate_.on_synced();
  }
  gate_.on_synced();

  const double seconds = finish_job(compactions_, started_at);
  spdlog::info("compacted {} bytes of the data folder to {} in {:.2f} s", compaction.read_bytes(),
               compaction.copied_bytes(), seconds);
}

// Sets the positions at which this thread is woken, and at which writers wait for it.
void Snapshotter::limit_journal() {
  const storage::Position end = gate_.journal_end();
  const storage::FolderSpace space = folder_.space();
  folder_bytes_ = space.folder_bytes();
  uint64_t bytes_before_wakeup = space.bytes_before_measuring_again() / 2;
  uint64_t bytes_before_wait = space.bytes_before_measuring_again();
  if (may_try(snapshots_)) {
    const uint64_t bytes_before_snapshot = folder_.bytes_before_snapshot();
    bytes_before_wakeup = std::min(bytes_before_wakeup, bytes_before_snapshot);
    bytes_before_wait =
        std::min(bytes_before_wait, bytes_before_snapshot + space.snapshot_allowance_min());
  }
  gate_.limit(end + bytes_before_wakeup, end + bytes_before_wait);
}

}  // namespace saekin::server
