#pragma once

#include <cstdint>

#include "storage/journal/file_writer.h"
#include "storage/journal/frame_run.h"

namespace saekin::storage {

// Receives a leader's snapshot and the journals that follow it, and writes them all as one snapshot
// of this folder. Until publish() has renamed that file, a load finds the folder's old data, so a
// crash leaves either all the old data or all the new.
//
// Its members throw std::system_error if the disk fails or is full.
class FullCopy {
 public:
  FullCopy(Folder& folder, uint64_t folder_id);

  // Throws BadFrames.
  void add(const FrameRun& run);
  // `end` is where the leader says that the copy ends. The folder must then be loaded again.
  void publish(Position end);

  uint64_t bytes() const { return file_.end(); }

 private:
  Folder& folder_;
  const uint64_t folder_id_;
  FileWriter file_;
  FileName source_{};  // The last frames came from this file, and ended at this offset.
  uint64_t source_offset_ = 0;
  Frame frame_;
  FrameHeader last_header_;
  uint64_t synced_bytes_ = 0;
};

}  // namespace saekin::storage
