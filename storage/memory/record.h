#pragma once

#include <cstddef>
#include <cstdint>

namespace saekin::storage {

inline constexpr size_t record_alignment = 8;
// A sixteenth of a block, which bounds the space lost where a record does not fit a block's end.
inline constexpr size_t record_bytes_max = 4096;

constexpr size_t padded(size_t bytes) {
  return (bytes + record_alignment - 1) / record_alignment * record_alignment;
}

enum class RecordKind : uint16_t { dead, item, piece };

// The start of everything written to a segment: enough to step from one record to the next.
struct Record {
  uint16_t bytes : 13;  // with this header, without padding
  RecordKind kind : 3;
};

static_assert(sizeof(Record) == 2);
static_assert(record_bytes_max < (1U << 13U));

}  // namespace saekin::storage
