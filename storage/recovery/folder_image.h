#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/journal/folder.h"
#include "storage/journal/journal.h"

namespace saekin::storage {

// The files of a folder that a server is using, as they were at one moment. It holds every record
// that was journaled before it was made. Its members throw std::runtime_error if the disk fails.
//
// A compaction frees parts of the files, so the image is void if one runs before it has been read.
class FolderImage {
 public:
  struct Piece {
    std::string_view file_name;  // This is empty unless the piece starts a file.
    std::string_view bytes;
  };

  FolderImage(Folder& folder, Journal& journal);

  // Returns nothing after the last piece. A piece is valid until the next call.
  std::optional<Piece> read();

 private:
  struct OpenFile {
    std::string name;
    std::unique_ptr<File> file;
    std::string header;  // This is older than the frames, so it claims no more than they hold.
    uint64_t size;
  };

  void open(Folder& folder, const std::string& name);

  std::deque<OpenFile> files_;
  uint64_t offset_ = 0;  // This is how much of the first file has been read.
  std::string buffer_;
};

}  // namespace saekin::storage
