#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/local/terminal.h"
#include "cli/remote/item.h"

namespace saekin::cli {

// Counts what has become of the items of one import or copy.
struct Tally {
  uint64_t stored = 0;
  uint64_t existing = 0;  // These were left as the server had them.
  uint64_t expired = 0;
  uint64_t refused = 0;

  // Names the item's line and key, as far as they are known, on standard error.
  void refuse(const Item& item, std::string_view reason) {
    ++refused;
    const std::string line = item.line != 0 ? "line " + std::to_string(item.line) + ": " : "";
    tell(line + (item.key.empty() ? "" : item.key + ": ") + std::string(reason));
  }
};

}  // namespace saekin::cli
