#pragma once

#include <cstddef>
#include <cstdint>

namespace saekin::storage {

// The position of a walk over one shard's table. Table::walk() explains the fields.
struct TableCursor {
  uint32_t first = 0;
  uint32_t end = 0;
  uint32_t tags_done = 0;
};

// The position of a walk over all the items. A walk starts with a default cursor.
struct Cursor {
  size_t shard = 0;
  TableCursor table{};
};

}  // namespace saekin::storage
