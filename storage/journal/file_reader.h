#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "storage/journal/folder.h"
#include "storage/journal/layout.h"
#include "storage/journal/write_batch.h"

namespace saekin::storage {

// A running server has freed frames that a reader had yet to read.
class CompactedWhileRead : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Reads the frames of a journal or a snapshot, up to the first one that is not valid. It reads
// every format version. A server may be adding to the file at the same time. Several threads may
// each use a copy of a reader that has been rewound.
//
// It throws std::system_error if the disk fails, CompactedWhileRead, and std::runtime_error if the
// file needs a later release.
class FileReader {
 public:
  FileReader(Folder& folder, const FileName& name);

  const FileName& name() const { return name_; }
  uint32_t version() const { return version_; }
  // Returns nothing if the header is damaged. The frames can still be read.
  const std::optional<FileHeader>& header() const { return header_; }
  uint64_t size() const { return size_; }

  // Moves to the next frame that has entries. Returns false at the seal, or if the next frame is
  // not valid.
  bool next();
  // These two return the entries of the current frame. They are valid until the reader moves.
  std::span<const Change> changes() const { return changes_; }
  std::string_view encoded_entries() const { return encoded_entries_; }
  // Returns the header of the last valid frame, which may be the seal.
  const FrameHeader& frame() const { return frame_; }

  // Returns the offset at which the frames read so far end, not counting a seal.
  uint64_t end() const { return end_; }
  FrameBoundary boundary() const { return {end_, frame_}; }
  // Returns the size of the frames that a compaction has skipped.
  uint64_t skipped_bytes() const { return start_.offset - file_header_bytes(version_); }
  bool is_sealed() const { return is_sealed_; }
  uint64_t end_with_seal() const { return end_ + (is_sealed_ ? frame_header_bytes(version_) : 0); }
  // Returns how many bytes follow end_with_seal(), not counting the zeros at the end of the file.
  uint64_t trailing_bytes();

  // Goes back to the first frame and frees the buffers. The second pass stops where the first did.
  void rewind();
  // Throws std::runtime_error if the second pass has stopped before that point.
  void check_finished() const;

 private:
  void read_header();
  void check_not_compacted() const;
  std::optional<FrameBoundary> read_skip_frame() const;
  std::string_view view(uint64_t offset, uint64_t bytes);
  bool decode(std::string_view entries);

  FileName name_;
  std::string path_;
  std::shared_ptr<const File> file_;
  uint32_t version_ = format_version;
  std::optional<FileHeader> header_;
  FrameBoundary start_;
  uint64_t size_ = 0;

  uint64_t end_ = 0;
  bool is_sealed_ = false;
  FrameHeader frame_;
  std::string_view encoded_entries_;
  std::vector<Change> changes_;
  uint64_t window_offset_ = 0;
  std::string window_;
};

}  // namespace saekin::storage
