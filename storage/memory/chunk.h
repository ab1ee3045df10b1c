#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace saekin::storage {

inline constexpr size_t cache_line_bytes = 64;
inline constexpr size_t chunk_alignment = 4;
// This is a sixteenth of a block, which bounds the space that is wasted at the end of a segment.
inline constexpr size_t chunk_bytes_max = 4096;

constexpr size_t padded(size_t bytes) {
  return (bytes + chunk_alignment - 1) / chunk_alignment * chunk_alignment;
}

// A pointer or a 64-bit number in a chunk, where it may lack its usual alignment. It gives out
// only copies, so no reference to it can be misaligned.
template <typename Value>
class alignas(chunk_alignment) Unaligned {
 public:
  Unaligned& operator=(Value value) {
    bytes_ = std::bit_cast<Bytes>(value);
    return *this;
  }
  operator Value() const { return std::bit_cast<Value>(bytes_); }
  Value operator->() const { return *this; }

 private:
  using Bytes = std::array<std::byte, sizeof(uint64_t)>;
  Bytes bytes_;
};

enum class ChunkKind : uint16_t { dead, item, piece };

// The header of every allocation in a segment. It is enough to step from one chunk to the next.
struct Chunk {
  uint16_t bytes : 13;  // This includes the header, but not the padding.
  ChunkKind kind : 2;
  bool has_extension : 1 = false;  // Only an Item uses this. Its own header has no bit to spare.
};

static_assert(sizeof(Chunk) == 2);
static_assert(chunk_bytes_max < (1U << 13U));

}  // namespace saekin::storage
