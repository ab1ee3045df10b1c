#pragma once

#include <cstddef>
#include <cstdint>

namespace saekin::storage {

// The position of a walk over one shard's table. Table::walk() explains the order of the positions.
struct TableCursor {
  uint32_t first = 0;      // Every item before this position has been visited.
  uint32_t end = 0;        // The range that is being visited ends here.
  uint32_t tags_done = 0;  // The items in that range with the first so many tags have been visited.
};

// The position of a walk over all the items. A walk starts with a default cursor.
struct Cursor {
  size_t shard = 0;
  TableCursor table{};
};

}  // namespace saekin::storage
