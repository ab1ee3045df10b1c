#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/journal/folder.h"

namespace saekin::storage {

// The name of a data file. Snapshot N replaces all the journals before N. Journal N starts where
// journal N - 1 ends.
struct FileName {
  enum class Kind : uint8_t { journal, snapshot };

  uint64_t generation;
  Kind kind;
  bool is_partial = false;  // The file is still being written, so a load ignores it.

  // Returns nothing if the text is not the name of a data file.
  static std::optional<FileName> parse(std::string_view text);
  std::string text() const;
  FileName partial() const { return {generation, kind, true}; }
  bool operator==(const FileName&) const = default;
};

// Returns the snapshots and journals, oldest first. It ignores every other file.
std::vector<FileName> list_data_files(const Folder& folder);

}  // namespace saekin::storage
