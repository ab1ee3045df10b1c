#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "storage/base/expiry.h"
#include "storage/memory/chunk.h"

namespace saekin::storage {

// A sorted run of texts, each with an expiry, in one chunk:
//
//   | header | entries, in order of arrival ->   free   <- offsets of the entries, sorted by text |
//
// An entry is the length of its text (1 byte), the text, and its expiry (4 bytes). The expiry is
// left out if the leaf's texts cannot expire. The first offset is at the very end of the chunk.
class ListLeaf : public Chunk {
 public:
  // Returns the space that one text takes in a leaf, including its offset.
  static constexpr size_t bytes_for(size_t text_bytes, bool has_expiry) {
    return 1 + text_bytes + (has_expiry ? sizeof(UnixTime) : 0) + sizeof(Offset);
  }

  ListLeaf(size_t capacity_bytes, bool has_expiries)
      : Chunk{.bytes = static_cast<uint16_t>(capacity_bytes), .kind = ChunkKind::item},
        has_expiries_(has_expiries) {}

  size_t size() const { return size_; }
  // The header is included.
  size_t used_bytes() const { return entries_end_ + size_ * sizeof(Offset); }

  std::string_view text(size_t index) const {
    const char* const entry = start() + offset(index);
    return {entry + 1, static_cast<uint8_t>(*entry)};
  }
  size_t bytes_at(size_t index) const { return bytes_for(text(index).size(), has_expiries_); }
  UnixTime expiry(size_t index) const;
  void set_expiry(size_t index, UnixTime expiry);

  // Returns the index of the first text that is above `bound`.
  size_t upper_bound(std::string_view bound_text) const;
  // Returns the index of the first text that is not below `bound`.
  size_t lower_bound(std::string_view bound) const {
    const size_t above = upper_bound(bound);
    return above != 0 && text(above - 1) == bound ? above - 1 : above;
  }

  // These two need enough free space, and must keep the texts sorted.
  void insert(size_t index, std::string_view new_text, UnixTime expiry);
  void append(const ListLeaf& other, size_t first, size_t end);
  void erase(size_t index);
  // Does the same as appending all of `other` to an empty leaf, but is faster.
  void assign(const ListLeaf& other);
  // Moves the offsets for a smaller capacity. The caller then shortens the chunk to that.
  void prepare_to_shrink(size_t capacity_bytes);

 private:
  using Offset = uint16_t;

  char* start() { return reinterpret_cast<char*>(this); }
  const char* start() const { return reinterpret_cast<const char*>(this); }
  Offset* offsets_end() { return reinterpret_cast<Offset*>(start() + bytes); }
  const Offset* offsets_end() const { return reinterpret_cast<const Offset*>(start() + bytes); }
  Offset offset(size_t index) const { return *(offsets_end() - 1 - index); }
  size_t expiry_offset(size_t index) const { return offset(index) + 1 + text(index).size(); }

  bool has_expiries_;
  uint16_t size_ = 0;
  uint16_t entries_end_ = sizeof(ListLeaf);
};

}  // namespace saekin::storage
