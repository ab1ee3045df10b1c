#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "storage/journal/folder.h"
#include "storage/journal/frame_run.h"
#include "storage/journal/history.h"

namespace saekin::storage {

// Reads a folder's frames in order, from file to file, while a server adds to them. It reads only
// their headers, and checks no checksum. Its members throw std::runtime_error if a file is gone or
// damaged.
class FrameCursor {
 public:
  // Starts at the first frame of a snapshot, and goes on with its journals.
  static FrameCursor at_snapshot(Folder& folder, uint64_t generation);
  // Starts after the record at `position`, which must end a frame.
  static FrameCursor after(Folder& folder, const History& history, Position position);

  // These two have a meaning only once the cursor has left any snapshot.
  Position position() const { return position_; }
  FramePlace place() const { return {position_, name_.generation, offset_}; }
  bool has_reached(Position position) const {
    return name_.kind == FileName::Kind::journal && position_ >= position;
  }

  // Returns the next few frames, which are valid until the next call. The journal must have been
  // written up to `limit`, and the cursor must not have reached that. The run is empty at the end
  // of a file.
  FrameRun read(Position limit);

 private:
  FrameCursor(Folder& folder, const FileName& name, uint64_t offset, Position position);

  size_t fill_buffer(size_t bytes);
  FrameHeader header_at(size_t offset) const;
  void open_next_file();
  [[noreturn]] void fail() const;

  Folder* folder_;
  FileName name_;
  std::unique_ptr<File> file_;
  uint64_t offset_;
  Position position_;
  std::string buffer_;
};

}  // namespace saekin::storage
