#include "storage/journal/frame_cursor.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace saekin::storage {
namespace {

// A run has at most this many bytes, unless it is one frame.
constexpr size_t run_bytes_max = size_t{256} * 1024;

}  // namespace

FrameCursor::FrameCursor(Folder& folder, const FileName& name, uint64_t offset, Position position)
    : folder_(&folder),
      name_(name),
      file_(folder.open(name.text(), Folder::Access::follow)),
      offset_(offset),
      position_(position) {}

FrameCursor FrameCursor::at_snapshot(Folder& folder, uint64_t generation) {
  return {folder, {generation, FileName::Kind::snapshot}, sizeof(FileHeader), 0};
}

FrameCursor FrameCursor::after(Folder& folder, const History& history, Position position) {
  const std::optional<FramePlace> place = history.place_before(position);
  if (!place) {
    throw std::runtime_error(absl::StrCat("the journals do not reach back to position ", position));
  }
  FrameCursor cursor(folder, {place->generation, FileName::Kind::journal}, place->offset,
                     place->position);
  while (!cursor.has_reached(position)) {
    cursor.read(position);
  }
  if (cursor.position() != position) {
    throw std::runtime_error(absl::StrCat("no frame ends at position ", position));
  }
  return cursor;
}

// The bytes after `limit` may be half written, so no header beyond it is looked at.
FrameRun FrameCursor::read(Position limit) {
  const bool is_journal = name_.kind == FileName::Kind::journal;
  // Positions leave out the headers, for which this allows a share.
  const uint64_t unread_bytes = is_journal ? (limit - position_) / 8 * 9 + 1024 : run_bytes_max;
  size_t filled = fill_buffer(std::min<uint64_t>(unread_bytes, run_bytes_max));
  if (filled < sizeof(FrameHeader)) {
    fail();
  }
  const uint64_t first_bytes = header_at(0).entry_bytes;
  if (first_bytes > filled - sizeof(FrameHeader)) {
    filled = fill_buffer(sizeof(FrameHeader) + std::min(first_bytes, file_->size()));
  }

  size_t bytes = 0;
  while (!has_reached(limit) && bytes + sizeof(FrameHeader) <= filled) {
    const FrameHeader header = header_at(bytes);
    if (header.entry_bytes == 0 || header.entry_bytes > filled - bytes - sizeof header) {
      break;
    }
    if (is_journal && header.end_position != position_ + header.entry_bytes) {
      fail();
    }
    position_ = header.end_position;
    bytes += sizeof header + header.entry_bytes;
  }
  const FrameRun run{name_, offset_, {buffer_.data(), bytes}};
  offset_ += bytes;
  if (bytes == 0) {
    open_next_file();
  }
  return run;
}

// Returns how many bytes the file had.
size_t FrameCursor::fill_buffer(size_t bytes) {
  if (bytes > buffer_.size() || buffer_.size() > run_bytes_max) {
    buffer_.resize(std::max(bytes, run_bytes_max));
    buffer_.shrink_to_fit();
  }
  return file_->read(offset_, {buffer_.data(), bytes});
}

FrameHeader FrameCursor::header_at(size_t offset) const {
  FrameHeader header;
  std::memcpy(static_cast<void*>(&header), &buffer_[offset], sizeof header);
  return header;
}

// The buffer must start with the seal.
void FrameCursor::open_next_file() {
  const FrameHeader seal = header_at(0);
  if (seal.checksum != frame_checksum({buffer_.data(), sizeof seal}, name_, offset_)) {
    fail();
  }
  const bool was_snapshot = name_.kind == FileName::Kind::snapshot;
  const FileName next{name_.generation + (was_snapshot ? 0 : 1), FileName::Kind::journal};
  file_ = folder_->open(next.text(), Folder::Access::follow);
  name_ = next;
  offset_ = sizeof(FileHeader);
  position_ = was_snapshot ? seal.end_position : position_;
}

void FrameCursor::fail() const {
  throw std::runtime_error(
      absl::StrCat(folder_->path_of(name_.text()), " is damaged after offset ", offset_));
}

}  // namespace saekin::storage
