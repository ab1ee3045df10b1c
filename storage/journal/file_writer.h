#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "storage/journal/folder.h"
#include "storage/journal/frame.h"
#include "storage/journal/layout.h"

namespace saekin::storage {

// Adds frames to a journal or a snapshot. Only sync() may run at the same time as another member.
// Every member throws std::system_error if the disk fails.
class FileWriter {
 public:
  // Creates a file. It has a partial name until publish(), and is removed if that is never called.
  FileWriter(Folder& folder, const FileName& name, uint64_t folder_id,
             uint32_t version = format_version);
  // Reopens a file that has this header, and cuts off what follows `end`. The file keeps its format
  // version.
  FileWriter(Folder& folder, const FileName& name, const FileHeader& header, uint64_t end);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  const FileName& name() const { return name_; }
  uint64_t end() const { return end_; }

  // Returns how much disk space is allocated to the file but not yet written.
  uint64_t preallocated_bytes() const { return allocated_bytes_ - end_; }
  void preallocate(uint64_t bytes);
  void release_preallocated();

  // Writes the frame, and empties it. Only the time, the term and the position of `header` are
  // used.
  void write(Frame& frame, const FrameHeader& header);
  void seal(const FrameHeader& header);
  // Drops the frames from this offset on, and their space with them. The result is synced.
  void cut(uint64_t offset, const HighWater& high_water);

  void sync() { file_->sync(); }
  // The header's time and CAS never go down, even if a run with an earlier clock seals the file.
  void write_header(const HighWater& high_water);
  // Notes for the next header that a sync has finished. `end` is what end() returned before it.
  void note_synced(uint64_t end) { synced_bytes_ = end; }
  // Syncs the frames, and then a header that says that they are synced.
  void sync_with_header(const HighWater& high_water);
  // Syncs the file, and gives it its final name.
  void publish(const HighWater& high_water);

 private:
  static constexpr size_t zeroed_range_bytes = size_t{256} * 1024;

  void zero_new_range(uint64_t frame_end);

  Folder& folder_;
  const FileName name_;
  const uint32_t version_;
  const uint64_t folder_id_;
  bool is_partial_;
  const std::unique_ptr<File> file_;
  uint64_t end_ = file_header_bytes(version_);
  uint64_t allocated_bytes_ = end_;
  uint64_t synced_bytes_ = end_;
  HighWater high_water_;
};

}  // namespace saekin::storage
