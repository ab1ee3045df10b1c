#include "storage/items/item_records.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace saekin::storage {
namespace {

constexpr size_t piece_capacity = record_bytes_max - sizeof(Piece);

size_t unchained_bytes(std::string_view key, const Contents& contents) {
  const size_t flags_bytes = contents.flags != 0 ? sizeof contents.flags : 0;
  return sizeof(Item) + flags_bytes + key.size() + contents.value.size();
}

size_t chain_head_bytes(std::string_view key) {
  return Item::chain_offset() + sizeof(Chain) + sizeof(Contents::flags) + key.size();
}

// Fills in all that the item's own record holds after the header and chain.
void write_fields(Item& item, std::string_view key, const Contents& contents) {
  // A chained item always has room for flags, so that it can be rewritten with any.
  item.has_flags = item.chained || contents.flags != 0;
  if (item.has_flags) {
    std::memcpy(item.at(item.flags_offset()), &contents.flags, sizeof contents.flags);
  }
  std::ranges::copy(key, item.at(item.key_offset()));
  if (!item.chained) {
    std::ranges::copy(contents.value, item.at(item.value_offset()));
  }
}

// Moves as much from the front of `value` as the piece holds.
void fill_piece(Piece& piece, std::string_view& value) {
  std::copy_n(value.data(), piece.size(), piece.data());
  value.remove_prefix(piece.size());
}

void write_chain(Log& log, Reservation& reservation, Chain& chain, std::string_view value) {
  chain = {.first = nullptr, .value_bytes = value.size()};
  Piece** link = &chain.first;
  while (!value.empty()) {
    const size_t bytes = sizeof(Piece) + std::min(value.size(), piece_capacity);
    const Record header{.bytes = static_cast<uint16_t>(bytes), .kind = RecordKind::piece};
    auto* const piece = new (log.allocate(bytes, reservation)) Piece{header, link, nullptr};
    fill_piece(*piece, value);
    *link = piece;
    link = &piece->next;
  }
}

void release_pieces(Log& log, Piece* piece) {
  while (piece != nullptr) {
    Piece* const next = piece->next;
    log.release(*piece);
    piece = next;
  }
}

void rewrite_chain(Log& log, Chain& chain, std::string_view value) {
  chain.value_bytes = value.size();
  Piece** link = &chain.first;
  while (!value.empty()) {
    Piece& piece = **link;
    log.resize(piece, sizeof(Piece) + std::min(value.size(), piece.size()));
    fill_piece(piece, value);
    link = &piece.next;
  }
  release_pieces(log, *link);
  *link = nullptr;
}

}  // namespace

size_t item_footprint(std::string_view key, const Contents& contents) {
  const size_t bytes = unchained_bytes(key, contents);
  if (bytes <= record_bytes_max) {
    return padded(bytes);
  }
  const size_t pieces = (contents.value.size() + piece_capacity - 1) / piece_capacity;
  return padded(chain_head_bytes(key)) + pieces * sizeof(Piece) + padded(contents.value.size());
}

Item& write_item(Log& log, Reservation& reservation, std::string_view key,
                 const Contents& contents) {
  const bool chained = unchained_bytes(key, contents) > record_bytes_max;
  const size_t bytes = chained ? chain_head_bytes(key) : unchained_bytes(key, contents);

  Item& item = *new (log.allocate(bytes, reservation)) Item{};
  item.bytes = static_cast<uint16_t>(bytes);
  item.kind = RecordKind::item;
  item.key_bytes = static_cast<uint8_t>(key.size());
  item.chained = chained;
  write_fields(item, key, contents);
  if (chained) {
    write_chain(log, reservation, item.chain(), contents.value);
  }
  return item;
}

bool rewrite_item(Log& log, Item& item, std::string_view key, const Contents& contents) {
  if (item.chained) {
    if (contents.value.size() > item.value_bytes()) {
      return false;
    }
    rewrite_chain(log, item.chain(), contents.value);
  } else {
    const size_t bytes = unchained_bytes(key, contents);
    if (bytes > padded(item.bytes)) {
      return false;
    }
    log.resize(item, bytes);
  }
  write_fields(item, key, contents);
  return true;
}

void release_item(Log& log, Item& item) {
  if (item.chained) {
    release_pieces(log, item.chain().first);
  }
  log.release(item);
}

void relink(Record& moved) {
  Piece** next_link = nullptr;
  if (moved.kind == RecordKind::piece) {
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
