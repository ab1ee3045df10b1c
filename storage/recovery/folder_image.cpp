#include "storage/recovery/folder_image.h"

#include <algorithm>
#include <stdexcept>

#include "storage/recovery/manifest.h"

namespace saekin::storage {
namespace {

constexpr size_t piece_bytes_max = size_t{64} * 1024;

}  // namespace

// The manifest is opened first, so that it is not newer than the files. A file that is open stays
// readable after a snapshot has removed it.
FolderImage::FolderImage(Folder& folder, Journal& journal) {
  if (has_manifest(folder)) {
    open(folder, manifest_name);
  }
  const uint64_t first = journal.history().snapshot_generation();
  open(folder, FileName{first, FileName::Kind::snapshot}.text());
  uint64_t last = first;
  for (const FileName& name : list_data_files(folder)) {
    if (name.kind == FileName::Kind::journal && !name.is_partial && name.generation >= first) {
      open(folder, name.text());
      last = name.generation;
    }
  }

  const Journal::FileEnd end = journal.write_and_find_end();
  if (end.name.generation != last) {
    throw std::runtime_error("a snapshot has just begun; try again");
  }
  files_.back().size = end.offset;
}

// A journal that is being sealed can end before its size, because it gives up its spare space.
std::optional<FolderImage::Piece> FolderImage::read() {
  for (; !files_.empty(); files_.pop_front(), offset_ = 0) {
    const OpenFile& current = files_.front();
    if (offset_ == 0) {
      offset_ = current.header.size();
      return Piece{current.name, current.header};
    }
    buffer_.resize(std::min<uint64_t>(piece_bytes_max, current.size - offset_));
    buffer_.resize(current.file->read(offset_, buffer_));
    if (!buffer_.empty()) {
      offset_ += buffer_.size();
      return Piece{"", buffer_};
    }
  }
  return std::nullopt;
}

void FolderImage::open(Folder& folder, const std::string& name) {
  std::unique_ptr<File> file = folder.open(name, Folder::Access::follow);
  std::string header(sizeof(FileHeader), '\0');
  header.resize(file->read(0, header));
  if (header.empty()) {
    throw std::runtime_error(name + " has been cut");
  }
  const uint64_t size = std::max<uint64_t>(file->size(), header.size());
  files_.push_back({name, std::move(file), std::move(header), size});
}

}  // namespace saekin::storage
