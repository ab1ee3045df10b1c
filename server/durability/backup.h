#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "storage/recovery/folder_image.h"

namespace saekin::server {

class Persistence;

// Reads the data folder for a client that makes a backup. Its members throw std::runtime_error,
// with words for that client.
class Backup {
 public:
  using Piece = storage::FolderImage::Piece;

  // Each keeps the folder's files open, even those that a snapshot has removed.
  static constexpr size_t running_max = 4;

  explicit Backup(Persistence& persistence);
  ~Backup();
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;

  // Returns nothing after the last piece. A piece is valid until the next call.
  std::optional<Piece> read();

 private:
  uint64_t compactions_ended() const;

  Persistence& persistence_;
  const uint64_t compactions_before_ = compactions_ended();
  storage::FolderImage image_;
};

}  // namespace saekin::server
