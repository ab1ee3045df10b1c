#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/base/prefix_set.h"
#include "storage/schema/collections.h"

namespace saekin::server {

// What the rights file allows one user. A user that it does not list may do everything.
struct Rights {
  static constexpr size_t list_size_max = 256;

  std::string user;
  std::string origin;  // FILE:LINE
  bool is_read_only = false;
  bool is_administrator = false;
  // If one of these is not given, it sets no limit. An administrator has neither.
  std::shared_ptr<const storage::PrefixSet> prefixes{};
  std::optional<std::vector<storage::CollectionName>> collections{};
};

// Throws std::runtime_error with the file, the line and the cause.
std::vector<Rights> read_rights_file(const std::string& path);

}  // namespace saekin::server
