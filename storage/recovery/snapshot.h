#pragma once

#include <cstdint>

#include "storage/engine/engine.h"
#include "storage/journal/file_writer.h"
#include "storage/journal/journal.h"
#include "storage/recovery/folder_state.h"

namespace saekin::storage {

// A fuzzy copy of the store, made in short steps while the store serves. Each item is copied at a
// different moment. Replaying the journal that starts with the snapshot makes the copy consistent.
//
// If a snapshot is abandoned, or throws std::system_error, the folder is as valid as it was before.
class Snapshot {
 public:
  // Starts a new journal file. publish() updates `state`.
  Snapshot(Folder& folder, Engine& engine, Journal& journal, FolderState& state);

  // The store must hold all the changes up to here before the first step.
  Position start() const { return position_; }
  // Copies a few hundred items. Returns false after the last.
  bool step();
  // The snapshot holds no change beyond this position. Call it after the last step.
  Position walk_end() const { return walk_end_; }
  // Gives the snapshot its final name, and removes the files that it replaces. In a cluster, it
  // leaves the old journals to the Backlog.
  void publish();

  uint64_t bytes() const { return file_.end(); }
  uint64_t items() const { return items_; }

 private:
  void add_state_of_engine();
  void add_state_of_cluster();
  FrameHeader header() const;
  void add(const Item& item);
  void write_frame();
  void write_if_enough();

  Folder& folder_;
  Engine& engine_;
  Journal& journal_;
  FolderState& state_;
  FileWriter file_;
  Position position_ = 0;  // The snapshot's journal starts here.
  Position walk_end_ = 0;
  Term term_ = 0;
  bool has_begun_walk_ = false;
  Frame frame_;
  Cursor cursor_;
  uint64_t items_ = 0;
  uint64_t largest_item_bytes_ = 0;
  uint64_t synced_bytes_ = 0;
};

}  // namespace saekin::storage
