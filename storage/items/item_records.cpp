#include "storage/items/item_records.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

namespace saekin::storage {
namespace {

constexpr size_t piece_capacity = record_bytes_max - sizeof(Piece);

// What is left to copy of a value and its annex.
class Body {
 public:
  explicit Body(const Contents& contents) : value_(contents.value), annex_(contents.annex) {}

  size_t size() const { return value_.size() + annex_.size(); }

  void move_front_to(char* destination, size_t count) {
    const size_t from_value = std::min(count, value_.size());
    destination = std::copy_n(value_.data(), from_value, destination);
    std::copy_n(annex_.data(), count - from_value, destination);
    value_.remove_prefix(from_value);
    annex_.remove_prefix(count - from_value);
  }

 private:
  std::string_view value_;
  std::string_view annex_;
};

size_t unchained_bytes(std::string_view key, const Contents& contents) {
  const size_t numbers = (contents.flags != 0 ? 1 : 0) + (contents.annex.empty() ? 0 : 1);
  return sizeof(Item) + numbers * sizeof(uint32_t) + key.size() + contents.body_bytes();
}

// A chained item always has room for flags and an annex, so that it can be rewritten with any.
size_t chain_head_bytes(std::string_view key) {
  return Item::chain_offset() + sizeof(Chain) + 2 * sizeof(uint32_t) + key.size();
}

// Fills in all that the item's own record holds after the header and chain.
void write_fields(Item& item, std::string_view key, const Contents& contents) {
  item.has_flags = item.chained || contents.flags != 0;
  item.has_annex = item.chained || !contents.annex.empty();
  if (item.has_flags) {
    std::memcpy(item.at(item.flags_offset()), &contents.flags, sizeof contents.flags);
  }
  if (item.has_annex) {
    const auto length = static_cast<uint32_t>(contents.annex.size());
    std::memcpy(item.at(item.annex_length_offset()), &length, sizeof length);
  }
  char* const body = std::ranges::copy(key, item.at(item.key_offset())).out;
  if (!item.chained) {
    std::ranges::copy(contents.annex, std::ranges::copy(contents.value, body).out);
  }
}

void write_chain(Chain& chain, Body body, auto allocate) {
  chain = {.first = nullptr, .body_bytes = body.size()};
  Piece** link = &chain.first;
  while (body.size() != 0) {
    const size_t bytes = sizeof(Piece) + std::min(body.size(), piece_capacity);
    const Record header{.bytes = static_cast<uint16_t>(bytes), .kind = RecordKind::piece};
    auto* const piece = new (allocate(bytes)) Piece{header, link, nullptr};
    body.move_front_to(piece->data(), piece->size());
    *link = piece;
    link = &piece->next;
  }
}

// `allocate` returns space for a record of the size that it is given.
Item& lay_out(std::string_view key, const Contents& contents, auto allocate) {
  const bool chained = unchained_bytes(key, contents) > record_bytes_max;
  const size_t bytes = chained ? chain_head_bytes(key) : unchained_bytes(key, contents);

  Item& item = *new (allocate(bytes)) Item{};
  item.bytes = static_cast<uint16_t>(bytes);
  item.kind = RecordKind::item;
  item.key_bytes = static_cast<uint8_t>(key.size());
  item.chained = chained;
  write_fields(item, key, contents);
  if (chained) {
    write_chain(item.chain(), Body(contents), allocate);
  }
  return item;
}

void release_pieces(Log& log, Piece* piece) {
  while (piece != nullptr) {
    Piece* const next = piece->next;
    log.release(*piece);
    piece = next;
  }
}

void rewrite_chain(Log& log, Chain& chain, Body body) {
  chain.body_bytes = body.size();
  Piece** link = &chain.first;
  while (body.size() != 0) {
    Piece& piece = **link;
    log.resize(piece, sizeof(Piece) + std::min(body.size(), piece.size()));
    body.move_front_to(piece.data(), piece.size());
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
  const size_t pieces = (contents.body_bytes() + piece_capacity - 1) / piece_capacity;
  return padded(chain_head_bytes(key)) + pieces * sizeof(Piece) + padded(contents.body_bytes());
}

Item& write_item(Log& log, Reservation& reservation, std::string_view key,
                 const Contents& contents) {
  return lay_out(key, contents, [&](size_t bytes) { return log.allocate(bytes, reservation); });
}

LooseItem make_loose_item(std::string_view key, const Contents& contents, uint64_t cas) {
  auto* free = static_cast<std::byte*>(::operator new(item_footprint(key, contents)));
  LooseItem item(&lay_out(
      key, contents, [&free](size_t bytes) { return std::exchange(free, free + padded(bytes)); }));
  item->expiry = contents.expiry;
  item->cas = cas;
  return item;
}

bool can_rewrite(const Item& item, const Contents& contents) {
  return item.chained ? contents.body_bytes() <= item.body_bytes()
                      : unchained_bytes(item.key(), contents) <= padded(item.bytes);
}

void rewrite_item(Log& log, Item& item, std::string_view key, const Contents& contents) {
  if (item.chained) {
    rewrite_chain(log, item.chain(), Body(contents));
  } else {
    log.resize(item, unchained_bytes(key, contents));
  }
  write_fields(item, key, contents);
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
