#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "storage/base/expiry.h"
#include "storage/base/key.h"
#include "storage/memory/chunk.h"
#include "storage/table/access_state.h"

namespace saekin::storage {

// Clients see this in place of the CAS of a locked item.
inline constexpr uint64_t locked_cas = ~uint64_t{0};

// One part of a body that is too long for one chunk. Its bytes follow this header.
struct Piece : Chunk {
  // Every piece but the last of its chain holds this many bytes.
  static constexpr size_t capacity = chunk_bytes_max - 20;

  using Link = Unaligned<Piece*>;

  Unaligned<Link*> link;  // This is the pointer to this piece, which changes when the piece moves.
  Link next;

  char* data() { return reinterpret_cast<char*>(this + 1); }
  size_t size() const { return bytes - sizeof(Piece); }
};

// Prefetches into the L2 cache, which allows more outstanding misses than L1. The hardware
// prefetcher restarts at each page, so a long copy takes 1.5 times as long without this.
[[gnu::always_inline]] inline void prefetch_piece(const void* piece, size_t bytes_wanted) {
  for (size_t offset = 0; offset < std::min(bytes_wanted, chunk_bytes_max);
       offset += cache_line_bytes) {
    __builtin_prefetch(static_cast<const char*>(piece) + offset, 0, 2);
  }
}

// The pieces of a long body.
struct Chain {
  Piece::Link first;
  Unaligned<size_t> body_bytes;
};

// What only a document of a Couchbase SDK can have.
struct Extension {
  CollectionId collection : 30;
  uint32_t has_xattrs : 1;
  // The document is deleted, or is not created yet. It has extended attributes, and no value.
  uint32_t is_tombstone : 1;
};

struct IndexKeysLength {
  static constexpr unsigned saved_bits = 10;

  uint32_t bytes : 32 - saved_bits;
  uint32_t saved_by_packing : saved_bits;  // storage/schema/encoded_keys.h explains this.
};

// A key and what is stored under it, in one chunk. These fields follow the header, in order:
//
//   Chain                  if chained
//   flags                  if has_flags
//   IndexKeysLength        if has_index_keys
//   Extension              if has_extension
//   key
//   length of xattrs       if the Extension has_xattrs
//   body                   unless chained; it is the value, the xattrs and the index keys
//
// A record stores its index keys so that its index entries can be found without parsing its value.
// No client sees them. The expiry is always present, so that a touch never needs memory.
struct Item : Chunk {
  uint8_t key_bytes;
  uint8_t credit : 4;  // CreditPolicy explains this.
  bool chained : 1;
  bool has_flags : 1;
  bool has_index_keys : 1;
  bool kept : 1;  // A kept item is never evicted or flushed.
  UnixTime expiry;
  Unaligned<uint64_t> cas;
  AccessState access;

  std::string_view key() const { return {at(key_offset()), key_bytes}; }
  CollectionId collection() const { return extension().collection; }
  KeyName name() const { return {collection(), std::string(key())}; }
  bool has_xattrs() const { return extension().has_xattrs != 0; }
  bool is_tombstone() const { return extension().is_tombstone != 0; }

  // Returns the CAS that a reader may see. A locked item's real CAS unlocks it, so it is hidden.
  uint64_t shown_cas(UnixTime now) const { return access.is_locked(now) ? locked_cas : cas; }

  uint32_t flags() const { return has_flags ? number_at(flags_offset()) : 0; }

  size_t body_bytes() const { return chained ? chain().body_bytes : bytes - body_offset(); }
  size_t index_keys_bytes() const { return index_keys_length().bytes; }
  size_t bytes_saved_by_packing() const { return index_keys_length().saved_by_packing; }
  size_t xattrs_bytes() const { return has_xattrs() ? number_at(xattrs_length_offset()) : 0; }
  [[gnu::always_inline]] size_t value_bytes() const {
    return body_bytes() - xattrs_bytes() - index_keys_bytes();
  }

  // Writes value_bytes() bytes to `destination`.
  void copy_value(char* destination) const { copy_body(0, value_bytes(), destination); }

  std::string value() const {
    std::string copy(value_bytes(), '\0');
    copy_value(copy.data());
    return copy;
  }

  // These two copy nothing. The item must not be chained.
  std::string_view short_value() const { return {at(body_offset()), value_bytes()}; }
  std::string_view short_index_keys() const {
    return {at(bytes - index_keys_bytes()), index_keys_bytes()};
  }

  // Writes xattrs_bytes() bytes to `destination`.
  void copy_xattrs(char* destination) const {
    copy_body(value_bytes(), xattrs_bytes(), destination);
  }
  std::string xattrs() const {
    std::string copy(xattrs_bytes(), '\0');
    copy_xattrs(copy.data());
    return copy;
  }
  // Writes index_keys_bytes() bytes to `destination`.
  void copy_index_keys(char* destination) const {
    copy_body(body_bytes() - index_keys_bytes(), index_keys_bytes(), destination);
  }

  ItemAttributes attributes() const {
    return {.binary_key = access.binary_key,
            .stale = access.stale,
            .recache_won = access.recache_won,
            .known_json = access.known_json,
            .kept = kept};
  }

  // Returns the size of the item, without padding or the headers of its pieces.
  size_t total_bytes() const { return chained ? body_offset() + chain().body_bytes : bytes; }

  static constexpr size_t chain_offset() { return sizeof(Item); }
  size_t flags_offset() const { return chained ? chain_offset() + sizeof(Chain) : sizeof(Item); }
  size_t index_keys_length_offset() const {
    return flags_offset() + (has_flags ? sizeof(uint32_t) : 0);
  }
  size_t extension_offset() const {
    return index_keys_length_offset() + (has_index_keys ? sizeof(uint32_t) : 0);
  }
  size_t key_offset() const { return extension_offset() + (has_extension ? sizeof(Extension) : 0); }
  size_t xattrs_length_offset() const { return key_offset() + key_bytes; }
  [[gnu::always_inline]] size_t body_offset() const {
    return xattrs_length_offset() + (has_xattrs() ? sizeof(uint32_t) : 0);
  }

  Chain& chain() { return *reinterpret_cast<Chain*>(at(chain_offset())); }
  const Chain& chain() const { return *reinterpret_cast<const Chain*>(at(chain_offset())); }
  char* at(size_t offset) { return reinterpret_cast<char*>(this) + offset; }
  const char* at(size_t offset) const { return reinterpret_cast<const char*>(this) + offset; }

 private:
  Extension extension() const {
    return std::bit_cast<Extension>(has_extension ? number_at(extension_offset()) : 0);
  }
  IndexKeysLength index_keys_length() const {
    return std::bit_cast<IndexKeysLength>(has_index_keys ? number_at(index_keys_length_offset())
                                                         : 0);
  }
  uint32_t number_at(size_t offset) const {
    uint32_t number = 0;
    std::memcpy(&number, at(offset), sizeof number);
    return number;
  }

  void copy_body(size_t from, size_t count, char* destination) const {
    if (!chained) {
      // Given memcpy and a length it knows to be small, GCC emits a slow `rep movs`.
      std::copy_n(at(body_offset() + from), count, destination);
      return;
    }
    for (Piece* piece = chain().first; count != 0; piece = piece->next) {
      const size_t skipped = std::min(from, piece->size());
      const size_t taken = std::min(count, piece->size() - skipped);
      prefetch_piece(piece->next, count - taken);
      destination = std::copy_n(piece->data() + skipped, taken, destination);
      from -= skipped;
      count -= taken;
    }
  }
};

static_assert(sizeof(Item) == 20 && alignof(Item) <= chunk_alignment);
static_assert(sizeof(Piece) + Piece::capacity == chunk_bytes_max &&
              alignof(Piece) <= chunk_alignment);

using ItemVisitor = std::function<void(const Item&)>;

struct FreeLooseItem {
  void operator()(Item* item) const { ::operator delete(item); }
};
// An item that is on the heap and in no table, such as a computed page of a list.
using LooseItem = std::unique_ptr<Item, FreeLooseItem>;

// What a write stores under a key.
struct Contents {
  std::string_view value{};
  uint32_t flags = 0;
  UnixTime expiry = never;
  std::string_view index_keys{};
  std::string_view xattrs{};  // storage/base/xattrs.h explains these.
  bool is_tombstone = false;  // A tombstone has xattrs, and no value.
  uint16_t bytes_saved_by_packing = 0;

  size_t body_bytes() const { return value.size() + xattrs.size() + index_keys.size(); }
};

}  // namespace saekin::storage
