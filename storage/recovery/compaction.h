#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "storage/engine/engine.h"
#include "storage/journal/file_reader.h"
#include "storage/journal/journal.h"
#include "storage/recovery/folder_space.h"

namespace saekin::storage {

// Says why a compaction cannot go on for now.
class CompactionFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Frees the space of deleted and overwritten items when the disk has no room for a snapshot.
//
// It reads the folder from its oldest frame on, while the store serves. Each step journals again
// the items of a few frames that are still current, and then skips those frames, which frees their
// space. A step therefore needs little more space than one frame.
//
// If a compaction is abandoned, or throws CompactionFailure or std::system_error, the folder is as
// valid as it was.
class Compaction {
 public:
  Compaction(Folder& folder, Engine& engine, Journal& journal, FolderState& state);

  // Returns false after the last frame that the folder had when the compaction began.
  bool step();

  uint64_t read_bytes() const { return read_bytes_; }
  uint64_t copied_bytes() const { return copied_bytes_; }

 private:
  FolderSpace space() const { return {folder_, engine_, journal_, state_}; }
  void open(const FileName& name);
  bool open_next_file();
  bool find_frame();
  void choose_if_needed(const Change& put);
  bool copy_chosen_items();
  void free_finished_frames();
  [[noreturn]] void fail(const std::string& reason) const;

  Folder& folder_;
  Engine& engine_;
  Journal& journal_;
  FolderState& state_;
  const uint64_t live_bytes_at_start_;
  Journal::FileEnd end_{};

  std::optional<FileReader> reader_;
  uint64_t freed_offset_ = 0;  // The frames before this are skipped.
  FrameBoundary finished_;     // The items of the frames before this have been copied.

  // These are the items of the reader's frame that are still to be copied.
  struct Chosen {
    Key key;
    uint64_t bytes;
  };
  std::vector<Chosen> chosen_;
  uint64_t chosen_bytes_ = 0;
  std::set<KeyName> chosen_for_deltas_;

  uint64_t read_bytes_ = 0;
  uint64_t copied_bytes_ = 0;
  uint64_t largest_item_bytes_ = 0;
  uint64_t copied_at_last_write_ = 0;
};

}  // namespace saekin::storage
