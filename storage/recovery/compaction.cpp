#include "storage/recovery/compaction.h"

#include <algorithm>

#include "storage/base/unicode.h"
#include "storage/engine/reads.h"
#include "storage/engine/restatement.h"
#include "storage/journal/entry.h"
#include "storage/journal/skip.h"

namespace saekin::storage {
namespace {

constexpr uint64_t read_bytes_per_step_max = uint64_t{32} * 1024 * 1024;
// The next compaction must be able to copy a whole frame, so the frames stay small.
constexpr uint64_t copied_bytes_per_frame = uint64_t{64} * 1024;

}  // namespace

// Some of the engine's state is not in items. It is restated after `end_`, so that it outlives
// every frame that this compaction skips.
Compaction::Compaction(Folder& folder, Engine& engine, Journal& journal, FolderState& state)
    : folder_(folder),
      engine_(engine),
      journal_(journal),
      state_(state),
      live_bytes_at_start_(space().live_bytes()) {
  journal.begin_rewrite();
  end_ = journal.write_and_find_end();
  const FileName snapshot{state.snapshot_generation, FileName::Kind::snapshot};
  if (!can_free_skipped_frames(folder, snapshot)) {
    fail("its file system cannot punch holes in files");
  }
  if (const auto rules_lock = engine.rules_lock.share(); !restate_engine(engine)) {
    fail("there is no room to copy the rules and the sequences");
  }
  open(snapshot);
}

bool Compaction::step() {
  const uint64_t copy_limit = copied_bytes_ + space().bytes_per_compaction_step();
  const uint64_t read_limit = read_bytes_ + read_bytes_per_step_max;
  while (read_bytes_ < read_limit && find_frame()) {
    const bool can_free_frames = finished_.offset != freed_offset_;
    if (can_free_frames && copied_bytes_ + chosen_bytes_ > copy_limit) {
      break;
    }
    if (!copy_chosen_items()) {
      if (can_free_frames) {
        break;
      }
      const auto largest = std::ranges::max_element(chosen_, {}, &Chosen::bytes);
      fail("there is no room to copy its oldest items" +
           (largest != chosen_.end() ? ", such as " + quote(largest->key.bytes) : "") +
           ". Delete those, or give the disk more space");
    }
    read_bytes_ += reader_->end() - finished_.offset;
    finished_ = reader_->boundary();
  }
  free_finished_frames();

  if (find_frame() || open_next_file()) {
    return true;
  }
  journal_.end_rewrite(largest_item_bytes_);
  state_.compacted_at = journal_.end();
  state_.uncounted_live_bytes = copied_bytes_ - std::min(copied_bytes_, live_bytes_at_start_);
  return false;
}

void Compaction::open(const FileName& name) {
  reader_.emplace(folder_, name);
  finished_ = reader_->boundary();
  freed_offset_ = finished_.offset;
}

bool Compaction::open_next_file() {
  const FileName last = reader_->name();
  if (last == end_.name) {
    return false;
  }
  const bool was_snapshot = last.kind == FileName::Kind::snapshot;
  open({last.generation + (was_snapshot ? 0 : 1), FileName::Kind::journal});
  return true;
}

// Moves the reader to the first frame that is not finished. Returns false if its file has none.
bool Compaction::find_frame() {
  if (reader_->end() != finished_.offset) {
    return true;
  }
  if (reader_->name() == end_.name && reader_->end() >= end_.offset) {
    return false;
  }
  if (!reader_->next()) {
    if (!reader_->is_sealed()) {
      fail(reader_->name().text() + " is damaged. A snapshot replaces it, once there is room");
    }
    return false;
  }
  const auto rules_lock = engine_.rules_lock.share();
  for (const Change& change : reader_->changes()) {
    if (change.kind == Change::Kind::put) {
      choose_if_needed(change);
    }
  }
  return true;
}

// A load needs this put if the item is unchanged since, or if its later changes are only deltas.
void Compaction::choose_if_needed(const Change& put) {
  const Key key = engine_.rules.route(put.collection, put.key);
  LockedItem item = get_item_or_tombstone(engine_, key);
  if (!item) {
    return;
  }
  const bool is_current = item->cas == put.number && item->expiry == put.contents.expiry;
  const bool may_have_deltas =
      put.contents.value.size() >= delta_value_bytes_min && engine_.delta_keys.may_contain(key);
  const uint64_t bytes = encoded_bytes(*item);
  item = {};

  if (may_have_deltas ? chosen_for_deltas_.insert(key.name()).second : is_current) {
    chosen_.push_back({key, bytes});
    chosen_bytes_ += bytes;
    largest_item_bytes_ = std::max(largest_item_bytes_, bytes);
  }
}

// Copying a part of a frame frees nothing, so this first makes sure that there is room for all.
bool Compaction::copy_chosen_items() {
  if (!journal_.allocate(chosen_bytes_, DiskPriority::compaction)) {
    return false;
  }
  const auto rules_lock = engine_.rules_lock.share();
  for (; !chosen_.empty(); chosen_.pop_back()) {
    const Key& chosen = chosen_.back().key;  // The rules may have changed since it was routed.
    if (!restate_item(engine_, engine_.rules.route(chosen.collection, chosen.bytes))) {
      return false;
    }
    chosen_bytes_ -= chosen_.back().bytes;
    copied_bytes_ += chosen_.back().bytes;
    if (copied_bytes_ - copied_at_last_write_ >= copied_bytes_per_frame) {
      journal_.write();
      copied_at_last_write_ = copied_bytes_;
    }
  }
  return true;
}

void Compaction::free_finished_frames() {
  if (finished_.offset == freed_offset_) {
    return;
  }
  journal_.sync_with_header();
  skip_frames(folder_, *reader_, finished_);
  state_.skipped_bytes += finished_.offset - freed_offset_;
  journal_.repay(finished_.offset - freed_offset_);
  freed_offset_ = finished_.offset;
}

void Compaction::fail(const std::string& reason) const {
  throw CompactionFailure("cannot compact " + folder_.path() + ", because " + reason);
}

}  // namespace saekin::storage
