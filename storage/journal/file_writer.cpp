#include "storage/journal/file_writer.h"

#include <algorithm>
#include <array>

namespace saekin::storage {

FileWriter::FileWriter(Folder& folder, const FileName& name, uint64_t folder_id, uint32_t version)
    : folder_(folder),
      name_(name),
      version_(version),
      folder_id_(folder_id),
      is_partial_(true),
      file_(folder.open(name.partial().text(), Folder::Access::create)) {}

FileWriter::FileWriter(Folder& folder, const FileName& name, const FileHeader& header, uint64_t end)
    : folder_(folder),
      name_(name),
      version_(header.version),
      folder_id_(header.folder_id),
      is_partial_(false),
      file_(folder.open(name.text(), Folder::Access::write)),
      end_(end),
      synced_bytes_(header.synced_bytes) {
  release_preallocated();
}

FileWriter::~FileWriter() {
  try {
    if (is_partial_) {
      folder_.remove(name_.partial().text());
    }
  } catch (const std::system_error&) {
    // The next start or snapshot removes the file.
  }
}

void FileWriter::preallocate(uint64_t bytes) {
  try {
    file_->allocate(allocated_bytes_, bytes);
  } catch (const std::system_error&) {
    file_->truncate(allocated_bytes_);  // A failed allocation keeps what it has got so far.
    throw;
  }
  allocated_bytes_ += bytes;
}

void FileWriter::release_preallocated() {
  file_->truncate(end_);
  allocated_bytes_ = end_;
}

void FileWriter::write(Frame& frame, const FrameHeader& header) {
  const std::string_view bytes = frame.finish(header, version_, name_, end_);
  zero_new_range(end_ + bytes.size());
  file_->write(end_, bytes);
  end_ += bytes.size();
  allocated_bytes_ = std::max(allocated_bytes_, end_);
  frame.clear();
}

void FileWriter::seal(const FrameHeader& header) {
  Frame empty;
  write(empty, header);
}

// The header is lowered first, because a file that is shorter than its synced bytes is damaged.
void FileWriter::cut(uint64_t offset, const HighWater& high_water) {
  synced_bytes_ = std::min(synced_bytes_, offset);
  write_header(high_water);
  sync();
  end_ = offset;
  release_preallocated();
  sync();
}

void FileWriter::write_header(const HighWater& high_water) {
  high_water_.raise_to(high_water);
  const FileHeader header{.version = version_,
                          .clock = high_water_.clock,
                          .cas = high_water_.cas,
                          .synced_bytes = synced_bytes_,
                          .folder_id = folder_id_,
                          .clock_offset = high_water_.clock_offset};
  file_->write(0, {encode_file_header(header, name_).data(), file_header_bytes(version_)});
}

void FileWriter::sync_with_header(const HighWater& high_water) {
  sync();  // Otherwise the header could reach the disk before the frames that it calls synced.
  note_synced(end_);
  write_header(high_water);
  sync();
}

void FileWriter::publish(const HighWater& high_water) {
  note_synced(end_);
  write_header(high_water);
  sync();
  folder_.rename(name_.partial().text(), name_.text());
  is_partial_ = false;
  folder_.sync();
}

// Call this before the frame is written. If the frame is the first to reach into an aligned range
// of preallocated space, this fills the whole range with zeros. Recent kernels then cache the range
// as one block of memory, which costs less than many pages. And only the first sync in the range
// has to change the file's metadata.
void FileWriter::zero_new_range(uint64_t frame_end) {
  static std::array<char, zeroed_range_bytes> zeros{};
  const uint64_t range_start = (frame_end - 1) / zeros.size() * zeros.size();
  const bool holds_no_frame = range_start >= end_;
  if (holds_no_frame && range_start + zeros.size() <= allocated_bytes_) {
    file_->write(range_start, {zeros.data(), zeros.size()});
  }
}

}  // namespace saekin::storage
