#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "storage/expiry.h"
#include "storage/items/usage.h"
#include "storage/memory/record.h"

namespace saekin::storage {

inline constexpr size_t key_bytes_max = 250;

// Part of a value too long for one record. The bytes follow this header.
struct Piece : Record {
  Piece** link;  // the pointer that leads here, to be corrected when this piece moves
  Piece* next;

  char* data() { return reinterpret_cast<char*>(this + 1); }
  size_t size() const { return bytes - sizeof(Piece); }
};

// Where a long value is.
struct Chain {
  Piece* first;
  size_t value_bytes;
};

// A key and what is stored under it, in one record:
//
//   0       2     3        4        8     16      20
//   | bytes | key | credit | expiry | cas | usage | padding, Chain | flags     | key | value | |
//   kind  | len | bits   |        |     |       | chained        | has_flags |     | not chained |
//
// The expiry is always there, so that a touch never needs memory.
#pragma pack(push, 4)  // no padding after the usage
struct Item : Record {
  uint8_t key_bytes;
  uint8_t credit : 4;  // see CreditPolicy
  bool chained : 1;
  bool has_flags : 1;
  UnixTime expiry;
  uint64_t cas;
  Usage usage;

  std::string_view key() const { return {at(key_offset()), key_bytes}; }

  uint32_t flags() const {
    uint32_t flags = 0;
    if (has_flags) {
      std::memcpy(&flags, at(flags_offset()), sizeof flags);
    }
    return flags;
  }

  size_t value_bytes() const { return chained ? chain().value_bytes : bytes - value_offset(); }

  // Writes value_bytes() bytes to `destination`.
  void copy_value(char* destination) const {
    if (!chained) {
      // Given memcpy and a length it knows to be small, GCC emits a slow `rep movs`.
      std::copy_n(at(value_offset()), value_bytes(), destination);
      return;
    }
    for (Piece* piece = chain().first; piece != nullptr; piece = piece->next) {
      destination = std::copy_n(piece->data(), piece->size(), destination);
    }
  }

  std::string value() const {
    std::string copy(value_bytes(), '\0');
    copy_value(copy.data());
    return copy;
  }

  // What the item takes up, short of padding and the headers of its pieces.
  size_t total_bytes() const { return value_offset() + value_bytes(); }

  static constexpr size_t chain_offset() { return padded(sizeof(Item)); }
  size_t flags_offset() const { return chained ? chain_offset() + sizeof(Chain) : sizeof(Item); }
  size_t key_offset() const { return flags_offset() + (has_flags ? sizeof(uint32_t) : 0); }
  size_t value_offset() const { return key_offset() + key_bytes; }

  Chain& chain() { return *reinterpret_cast<Chain*>(at(chain_offset())); }
  const Chain& chain() const { return *reinterpret_cast<const Chain*>(at(chain_offset())); }
  char* at(size_t offset) { return reinterpret_cast<char*>(this) + offset; }
  const char* at(size_t offset) const { return reinterpret_cast<const char*>(this) + offset; }
};
#pragma pack(pop)

static_assert(sizeof(Item) == 20 && alignof(Item) <= record_alignment);
static_assert(sizeof(Piece) == 24 && alignof(Piece) <= record_alignment);

// What a write stores under a key.
struct Contents {
  std::string_view value{};
  uint32_t flags = 0;
  UnixTime expiry = never;
};

}  // namespace saekin::storage
