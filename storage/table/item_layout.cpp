#include "storage/table/item_layout.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <utility>

namespace saekin::storage {
namespace {

// Returns the end of the copy. GCC 12 compiles std::ranges::copy to a slower loop.
char* copy_to(char* destination, std::string_view text) {
  return std::copy_n(text.data(), text.size(), destination);
}

// The part of a body that has not been copied yet.
class BodyReader {
 public:
  explicit BodyReader(const Contents& contents)
      : parts_{contents.value, contents.xattrs, contents.index_keys} {}

  size_t size() const { return parts_[0].size() + parts_[1].size() + parts_[2].size(); }

  void move_front_to(char* destination, size_t count) {
    for (std::string_view& part : parts_) {
      const size_t taken = std::min(count, part.size());
      destination = std::copy_n(part.data(), taken, destination);
      part.remove_prefix(taken);
      count -= taken;
    }
  }

 private:
  std::array<std::string_view, 3> parts_;
};

// Returns the size of the Extension and of the length of the xattrs, where the item needs them.
size_t extension_bytes(const Key& key, const Contents& contents) {
  if (!contents.xattrs.empty()) {
    return sizeof(Extension) + sizeof(uint32_t);
  }
  return key.collection != default_collection ? sizeof(Extension) : 0;
}

size_t unchained_bytes(const Key& key, const Contents& contents) {
  const size_t numbers = (contents.flags != 0 ? 1 : 0) + (contents.index_keys.empty() ? 0 : 1);
  return sizeof(Item) + numbers * sizeof(uint32_t) + extension_bytes(key, contents) +
         key.bytes.size() + contents.body_bytes();
}

// A chained item always has room for flags and index keys, so that a rewrite can add them.
size_t chain_head_bytes(const Key& key, const Contents& contents) {
  return Item::chain_offset() + sizeof(Chain) + 2 * sizeof(uint32_t) +
         extension_bytes(key, contents) + key.bytes.size();
}

void write_field(Item& item, size_t offset, auto field) {
  static_assert(sizeof field == sizeof(uint32_t));
  std::memcpy(item.at(offset), &field, sizeof field);
}

// Writes the fields that follow the header and the Chain in the item's own chunk.
void write_fields(Item& item, const Key& key, const Contents& contents) {
  const bool has_xattrs = !contents.xattrs.empty();
  item.has_flags = item.chained || contents.flags != 0;
  item.has_index_keys = item.chained || !contents.index_keys.empty();
  item.has_extension = extension_bytes(key, contents) != 0;
  if (item.has_flags) {
    write_field(item, item.flags_offset(), contents.flags);
  }
  if (item.has_index_keys) {
    write_field(item, item.index_keys_length_offset(),
                IndexKeysLength{static_cast<uint32_t>(contents.index_keys.size()),
                                contents.bytes_saved_by_packing});
  }
  if (item.has_extension) {
    write_field(item, item.extension_offset(),
                Extension{key.collection, has_xattrs, contents.is_tombstone});
  }

  const bool holds_body = !item.chained;
  char* body = copy_to(item.at(item.key_offset()), key.bytes);
  if (has_xattrs) {
    write_field(item, item.xattrs_length_offset(), static_cast<uint32_t>(contents.xattrs.size()));
    body += sizeof(uint32_t);
  }
  if (holds_body) {
    copy_to(copy_to(copy_to(body, contents.value), contents.xattrs), contents.index_keys);
  }
}

void write_chain(Chain& chain, BodyReader body, auto allocate) {
  chain.body_bytes = body.size();
  Piece::Link* link = &chain.first;
  while (body.size() != 0) {
    const size_t bytes = sizeof(Piece) + std::min(body.size(), Piece::capacity);
    const Chunk header{.bytes = static_cast<uint16_t>(bytes), .kind = ChunkKind::piece};
    auto* const piece = new (allocate(bytes)) Piece{header, {}, {}};
    piece->link = link;
    body.move_front_to(piece->data(), piece->size());
    *link = piece;
    link = &piece->next;
  }
  *link = nullptr;
}

// `allocate` returns space for a chunk of the size that it is given.
Item& lay_out(const Key& key, const Contents& contents, auto allocate) {
  const bool chained = unchained_bytes(key, contents) > chunk_bytes_max;
  const size_t bytes = chained ? chain_head_bytes(key, contents) : unchained_bytes(key, contents);

  Item& item = *new (allocate(bytes)) Item{};
  item.bytes = static_cast<uint16_t>(bytes);
  item.kind = ChunkKind::item;
  item.key_bytes = static_cast<uint8_t>(key.bytes.size());
  item.chained = chained;
  write_fields(item, key, contents);
  if (chained) {
    write_chain(item.chain(), BodyReader(contents), allocate);
  }
  return item;
}

void release_pieces(SegmentAllocator& allocator, Piece* piece) {
  while (piece != nullptr) {
    Piece* const next = piece->next;
    allocator.release(*piece);
    piece = next;
  }
}

void rewrite_chain(SegmentAllocator& allocator, Chain& chain, BodyReader body) {
  chain.body_bytes = body.size();
  Piece::Link* link = &chain.first;
  while (body.size() != 0) {
    Piece& piece = **link;
    allocator.resize(piece, sizeof(Piece) + std::min(body.size(), piece.size()));
    prefetch_piece(piece.next, body.size() - piece.size());
    body.move_front_to(piece.data(), piece.size());
    link = &piece.next;
  }
  release_pieces(allocator, *link);
  *link = nullptr;
}

}  // namespace

size_t item_footprint(const Key& key, const Contents& contents) {
  const size_t bytes = unchained_bytes(key, contents);
  if (bytes <= chunk_bytes_max) {
    return padded(bytes);
  }
  const size_t pieces = (contents.body_bytes() + Piece::capacity - 1) / Piece::capacity;
  return padded(chain_head_bytes(key, contents)) + pieces * sizeof(Piece) +
         padded(contents.body_bytes());
}

Item& write_item(SegmentAllocator& allocator, Reservation& reservation, const Key& key,
                 const Contents& contents) {
  return lay_out(key, contents,
                 [&](size_t bytes) { return allocator.allocate(bytes, reservation); });
}

LooseItem make_loose_item(std::string_view name, const Contents& contents, uint64_t cas) {
  const Key key{name};
  auto* free = static_cast<std::byte*>(::operator new(item_footprint(key, contents)));
  LooseItem item(&lay_out(
      key, contents, [&free](size_t bytes) { return std::exchange(free, free + padded(bytes)); }));
  item->expiry = contents.expiry;
  item->cas = cas;
  return item;
}

bool can_rewrite(const Item& item, const Contents& contents) {
  const Key key{.bytes = item.key(), .collection = item.collection()};
  if (!item.chained) {
    return unchained_bytes(key, contents) <= padded(item.bytes);
  }
  return contents.body_bytes() <= item.body_bytes() &&
         chain_head_bytes(key, contents) == item.bytes;
}

void rewrite_item(SegmentAllocator& allocator, Item& item, const Key& key,
                  const Contents& contents) {
  if (item.chained) {
    rewrite_chain(allocator, item.chain(), BodyReader(contents));
  } else {
    allocator.resize(item, unchained_bytes(key, contents));
  }
  write_fields(item, key, contents);
}

void release_item(SegmentAllocator& allocator, Item& item) {
  if (item.chained) {
    release_pieces(allocator, item.chain().first);
  }
  allocator.release(item);
}

void relink(Chunk& moved) {
  Piece::Link* next_link = nullptr;
  if (moved.kind == ChunkKind::piece) {
    auto& piece = static_cast<Piece&>(moved);
    *piece.link = &piece;
    next_link = &piece.next;
  } else if (auto& item = static_cast<Item&>(moved); item.chained) {
    next_link = &item.chain().first;
  }
  if (next_link != nullptr && *next_link != nullptr) {
    (*next_link)->link = next_link;
  }
}

}  // namespace saekin::storage
