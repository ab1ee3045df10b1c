#include "storage/recovery/snapshot.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "storage/engine/reads.h"
#include "storage/engine/sequences.h"
#include "storage/recovery/folder_space.h"
#include "storage/recovery/manifest.h"
#include "storage/schema/catalog.h"

namespace saekin::storage {
namespace {

constexpr size_t frame_bytes_min = size_t{16} * 1024;
// After this many bytes, a step releases the shard's lock, and takes it again for each further
// item.
constexpr size_t bytes_per_lock_max = size_t{256} * 1024;
// A long backlog of dirty pages would delay the journal's syncs.
constexpr uint64_t bytes_between_syncs = uint64_t{16} * 1024 * 1024;

}  // namespace

Snapshot::Snapshot(Folder& folder, Engine& engine, Journal& journal, FolderState& state)
    : folder_(folder),
      engine_(engine),
      journal_(journal),
      state_(state),
      file_(folder, {journal.next_generation(), FileName::Kind::snapshot}, journal.folder_id()) {
  // An allocation that cannot succeed would still fill the disk for a moment, and so refuse writes.
  const FolderSpace space(folder, engine, journal, state);
  if (!space.has_room_for_snapshot()) {
    throw std::system_error(ENOSPC, std::generic_category(),
                            "cannot reserve space for a snapshot in " + folder.path());
  }
  file_.preallocate(space.live_bytes() + sizeof(FrameHeader));
  journal.begin_rewrite();
  position_ = journal.rotate();
  engine.replay_copy_bytes = 0;
}

bool Snapshot::step() {
  auto rules_lock = engine_.rules_lock.share();
  if (!std::exchange(has_begun_walk_, true)) {
    add_state_of_engine();
    add_state_of_cluster();
    write_frame();  // This state has its own frame, so that it survives damage to the items.
  }
  std::vector<KeyName> postponed;
  const bool has_more = engine_.shards.walk(cursor_, [&](const Item& item) {
    if (!engine_.has_collection(item.collection())) {
      return;
    }
    if (frame_.size() + item.total_bytes() <= bytes_per_lock_max) {
      add(item);
    } else {
      postponed.push_back(item.name());
    }
  });
  rules_lock.unlock();
  write_if_enough();

  for (const KeyName& name : postponed) {
    rules_lock.lock();
    if (const LockedItem item = get_item_or_tombstone(engine_, engine_.rules.route(name))) {
      add(*item);
    }
    rules_lock.unlock();
    write_if_enough();
  }
  walk_end_ = journal_.end();
  return has_more;
}

void Snapshot::publish() {
  walk_end_ = std::min(walk_end_, journal_.end());  // A follower may have cut its journal.
  if (engine_.is_replicated) {
    frame_.add({.kind = Change::Kind::walk_end, .number = walk_end_});
  }
  write_frame();
  file_.seal(header());
  file_.release_preallocated();

  // The copy is consistent only with the journal up to this point, so that is synced first.
  journal_.sync_with_header();
  file_.publish({.clock = engine_.clock.now()});

  const uint64_t generation = file_.name().generation;
  state_ = {generation, file_.end()};
  journal_.note_snapshot(generation, walk_end_);
  if (!engine_.is_replicated) {
    journal_.forget_files_before(generation);
  }
  for (const FileName& name : list_data_files(folder_)) {
    const bool is_backlog =
        engine_.is_replicated && name.kind == FileName::Kind::journal && !name.is_partial;
    if (name.generation < generation && !is_backlog) {
      folder_.remove(name.text());
    }
  }
  update_manifest(folder_, {journal_.folder_id(), generation, generation});
  journal_.end_rewrite(largest_item_bytes_);
}

void Snapshot::add_state_of_engine() {
  const Schema& schema = engine_.rules.schema();
  if (!schema.empty()) {
    const std::string catalog = encode_catalog(schema);
    frame_.add({.kind = Change::Kind::catalog, .contents = {catalog}});
  }
  for (const Key& sequence : engine_.rules.sequences()) {
    if (const auto limit = lease_limit_of(engine_, sequence)) {
      frame_.add(lease_entry(sequence, *limit));
    }
  }
  const std::lock_guard lock(engine_.control_mutex);
  if (engine_.collections->version() != 0) {
    const std::string collections = engine_.collections->encode();
    frame_.add({.kind = Change::Kind::collections, .contents = {collections}});
  }
  if (engine_.flush_at != never) {
    frame_.add({.kind = Change::Kind::flush_at, .number = engine_.flush_at});
  }
}

// A term that starts after the snapshot does is in the journal, from which it may yet be cut.
void Snapshot::add_state_of_cluster() {
  std::string value;
  const History history = journal_.history();
  for (const TermStart& start : history.terms()) {
    if (start.position < position_) {
      frame_.add(term_entry(start, value));
      term_ = start.term;
    }
  }
  if (term_ != 0) {
    frame_.add(time_entry(engine_.clock.now(), engine_.shards.highest_cas()));
  }
}

FrameHeader Snapshot::header() const {
  return {.clock = engine_.clock.now(), .term = term_, .end_position = position_};
}

void Snapshot::add(const Item& item) {
  frame_.add(item, item.kept && engine_.rules.route(item.collection(), item.key()).is_declared());
  ++items_;
  largest_item_bytes_ = std::max(largest_item_bytes_, item.total_bytes());
}

void Snapshot::write_frame() {
  if (!frame_.empty()) {
    file_.write(frame_, header());
  }
}

void Snapshot::write_if_enough() {
  if (frame_.size() >= frame_bytes_min) {
    write_frame();
  }
  if (file_.end() - synced_bytes_ >= bytes_between_syncs) {
    file_.sync();
    synced_bytes_ = file_.end();
  }
}

}  // namespace saekin::storage
