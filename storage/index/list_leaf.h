#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "storage/base/expiry.h"
#include "storage/memory/chunk.h"

namespace saekin::storage {

// One member of one list. Entries sort by the length of the list's name, then by that name, and
// then by the member.
struct ListEntry {
  std::string_view list;
  std::string_view member;

  bool operator==(const ListEntry&) const = default;
};

// A sorted run of entries, each with an expiry, in one chunk:
//
//   | header | names and members, in order of arrival ->   free   <- slots, sorted by entry |
//
// A name or a member is its length (1 byte) and its text. A member is followed by its expiry
// (4 bytes), unless the leaf's entries cannot expire. A slot has the offsets of a name and a
// member, so the leaf stores each list's name once. The first slot is at the very end of the chunk.
class ListLeaf : public Chunk {
 public:
  // Returns the space that an entry takes if it is the only one of its list. `text_bytes` is the
  // length of the name and the member together.
  static constexpr size_t bytes_for(size_t text_bytes, bool has_expiry) {
    return 2 + text_bytes + (has_expiry ? sizeof(UnixTime) : 0) + sizeof(Slot);
  }

  ListLeaf(size_t capacity_bytes, bool has_expiries)
      : Chunk{.bytes = static_cast<uint16_t>(capacity_bytes), .kind = ChunkKind::item},
        has_expiries_(has_expiries) {}

  size_t size() const { return size_; }
  // The header is included.
  size_t used_bytes() const { return texts_end_ + size_ * sizeof(Slot); }
  // Returns the space that an entry takes in a copy of the entries from `first` on.
  size_t bytes_at(size_t index, size_t first) const;

  ListEntry entry(size_t index) const { return {text_at(slot(index).list), member(index)}; }
  std::string_view member(size_t index) const { return text_at(slot(index).member); }
  UnixTime expiry(size_t index) const;
  void set_expiry(size_t index, UnixTime expiry);

  // Returns the index of the first entry that is above `bound`.
  size_t upper_bound(const ListEntry& bound) const;
  // Returns the index of the first entry that is not below `bound`.
  size_t lower_bound(const ListEntry& bound) const {
    const size_t above = upper_bound(bound);
    return above != 0 && entry(above - 1) == bound ? above - 1 : above;
  }

  // These two need enough free space, and must keep the entries sorted.
  void insert(size_t index, const ListEntry& added, UnixTime expiry);
  void append(const ListLeaf& other, size_t first, size_t end);
  void erase(size_t index);
  // Does the same as appending all of `other` to an empty leaf, but is faster.
  void assign(const ListLeaf& other);
  // Moves the slots for a smaller capacity. The caller then shortens the chunk to that.
  void prepare_to_shrink(size_t capacity_bytes);

 private:
  using Offset = uint16_t;
  struct Slot {
    Offset list;
    Offset member;
  };

  char* start() { return reinterpret_cast<char*>(this); }
  const char* start() const { return reinterpret_cast<const char*>(this); }
  Slot* slots_end() { return reinterpret_cast<Slot*>(start() + bytes); }
  const Slot* slots_end() const { return reinterpret_cast<const Slot*>(start() + bytes); }
  Slot slot(size_t index) const { return *(slots_end() - 1 - index); }
  std::string_view text_at(Offset offset) const {
    return {start() + offset + 1, static_cast<uint8_t>(start()[offset])};
  }
  size_t expiry_offset(size_t index) const { return slot(index).member + 1 + member(index).size(); }
  size_t expiry_bytes() const { return has_expiries_ ? sizeof(UnixTime) : 0; }
  bool continues_list(size_t index) const {
    return index != 0 && index < size_ && slot(index).list == slot(index - 1).list;
  }

  Offset find_or_store_name(size_t index, std::string_view name);
  Offset store(std::string_view text, size_t extra_bytes);
  void discard(Offset offset, size_t extra_bytes);

  bool has_expiries_;
  uint16_t size_ = 0;
  Offset texts_end_ = sizeof(ListLeaf);
};

}  // namespace saekin::storage
