#include "storage/journal/file_reader.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "storage/journal/entry.h"

namespace saekin::storage {
namespace {

constexpr uint64_t read_ahead_bytes = uint64_t{512} * 1024;

}  // namespace

FileReader::FileReader(Folder& folder, const FileName& name)
    : name_(name),
      path_(folder.path_of(name.text())),
      file_(folder.open(name.text(), Folder::Access::read)) {
  read_header();
  if (!header_) {
    read_header();  // A running server may have been rewriting the header.
  }
  const std::optional<FrameBoundary> skip = read_skip_frame();
  size_ = file_->size();
  start_ = skip && skip->offset <= size_ ? *skip : FrameBoundary{file_header_bytes(version_)};
  end_ = start_.offset;
  frame_ = start_.frame_before;
}

bool FileReader::next() {
  const size_t header_bytes = frame_header_bytes(version_);
  const std::string_view start = view(end_, header_bytes);
  if (is_sealed_ || start.empty()) {
    return false;
  }
  FrameHeader header;
  std::memcpy(static_cast<void*>(&header), start.data(), header_bytes);
  const std::string_view frame = view(end_, header_bytes + std::min(size_, header.entry_bytes));
  if (frame.empty() || header.checksum != frame_checksum(frame, name_, end_) ||
      !decode(frame.substr(header_bytes))) {
    check_not_compacted();
    return false;
  }
  frame_ = header;
  is_sealed_ = changes_.empty();
  end_ += is_sealed_ ? 0 : frame.size();
  return !is_sealed_;
}

uint64_t FileReader::trailing_bytes() {
  const uint64_t start = end_with_seal();
  uint64_t trailing_end = start;
  for (uint64_t offset = start; offset < size_; offset += read_ahead_bytes) {
    const size_t last =
        view(offset, std::min(read_ahead_bytes, size_ - offset)).find_last_not_of('\0');
    if (last != std::string_view::npos) {
      trailing_end = offset + last + 1;
    }
  }
  return trailing_end - start;
}

void FileReader::rewind() {
  size_ = std::min(size_, end_);
  end_ = start_.offset;
  is_sealed_ = false;
  frame_ = start_.frame_before;
  changes_ = std::vector<Change>();
  window_.clear();
  window_.shrink_to_fit();
}

void FileReader::check_finished() const {
  if (end_ < size_) {
    throw std::runtime_error(
        absl::StrCat(name_.text(), " changed at offset ", end_, " while it was being read"));
  }
}

void FileReader::read_header() {
  auto bytes = std::bit_cast<FileHeaderBytes>(FileHeader());
  const size_t bytes_read = file_->read(0, bytes);
  const auto unchecked = std::bit_cast<FileHeader>(bytes);
  if (unchecked.version >= oldest_format_version && unchecked.version <= format_version) {
    version_ = unchecked.version;
  } else if (unchecked.magic == FileHeader::our_magic) {
    throw std::runtime_error(absl::StrCat(path_, " has format version ", unchecked.version,
                                          ", and this saekin reads only versions ",
                                          oldest_format_version, " to ", format_version));
  }
  if (bytes_read >= file_header_bytes(version_) && unchecked.version == version_) {
    header_ = decode_file_header(bytes, version_, name_);
  }
}

std::optional<FrameBoundary> FileReader::read_skip_frame() const {
  FrameHeaderBytes bytes{};
  file_->read(file_header_bytes(version_), std::span(bytes).first(frame_header_bytes(version_)));
  return decode_skip_frame(bytes, version_, name_);
}

// A part that a running server has freed must not be reported as damage.
void FileReader::check_not_compacted() const {
  const std::optional<FrameBoundary> skip = read_skip_frame();
  if (skip && skip->offset > end_ && skip->offset <= file_->size()) {
    throw CompactedWhileRead("the server compacted " + path_ +
                             " while it was being read. Nothing is damaged; try again");
  }
}

// Returns an empty view unless the file has all the bytes.
std::string_view FileReader::view(uint64_t offset, uint64_t bytes) {
  if (offset + bytes > size_) {
    return {};
  }
  if (offset < window_offset_ || offset + bytes > window_offset_ + window_.size()) {
    window_offset_ = offset;
    window_.resize(std::clamp(read_ahead_bytes, bytes, size_ - offset));
    window_.resize(file_->read(offset, window_));
  }
  const std::string_view found = std::string_view(window_).substr(offset - window_offset_, bytes);
  return found.size() == bytes ? found : std::string_view();
}

bool FileReader::decode(std::string_view entries) {
  encoded_entries_ = entries;
  const Decoding verdict = decode_entries(entries, version_, changes_);
  if (verdict == Decoding::too_new) {
    throw std::runtime_error(
        absl::StrCat(path_, " has an entry at offset ", end_, " that needs a newer saekin"));
  }
  return verdict == Decoding::ok;
}

}  // namespace saekin::storage
