#include "storage/schema/encoded_keys.h"

#include <array>
#include <bit>
#include <cassert>

namespace saekin::storage {
namespace {

constexpr size_t key_header_bytes = 2;

// A packed key has this in place of its text.
struct RangeInValue {
  static constexpr size_t length_max = 63;

  uint16_t offset : 10;
  uint16_t length : 6;
};
using RangeBytes = std::array<char, sizeof(RangeInValue)>;
static_assert(packing_value_bytes_max <= 1U << 10U);

// Removes the first key, and returns it as it is stored.
IndexKey take_stored(std::string_view& bytes) {
  const IndexKey key{static_cast<uint8_t>(bytes[0]),
                     bytes.substr(key_header_bytes, static_cast<uint8_t>(bytes[1]))};
  bytes.remove_prefix(key_header_bytes + key.text.size());
  return key;
}

bool is_packed(const IndexKey& stored) {
  return stored.index >= packed_index_offset && stored.index < staged_index_offset;
}

size_t index_of(const IndexKey& stored) {
  return stored.index - (is_packed(stored) ? packed_index_offset : 0);
}

std::string_view text_of(const IndexKey& stored, std::string_view value) {
  if (!is_packed(stored)) {
    return stored.text;
  }
  const auto range = std::bit_cast<RangeInValue>(RangeBytes{stored.text[0], stored.text[1]});
  assert(size_t{range.offset} + range.length <= value.size());
  return value.substr(range.offset, range.length);
}

}  // namespace

[[gnu::flatten]] IndexKeyList EncodedKeys::of_index(size_t index) const {
  IndexKeyList keys;
  for (std::string_view rest = bytes; !rest.empty();) {
    if (const IndexKey stored = take_stored(rest); index_of(stored) == index) {
      keys.push_back(text_of(stored, value));
    }
  }
  return keys;
}

EncodedKeys EncodedKeys::from_first(size_t index) const {
  std::string_view from = bytes;
  for (std::string_view rest = bytes; !rest.empty() && take_stored(rest).index != index;) {
    from = rest;
  }
  return {from, value};
}

IndexKey EncodedKeys::take_first() {
  const IndexKey stored = take_stored(bytes);
  return {index_of(stored), text_of(stored, value)};
}

[[gnu::flatten]] bool EncodedKeys::operator==(const EncodedKeys& other) const {
  EncodedKeys left = *this;
  EncodedKeys right = other;
  while (!left.empty() && !right.empty()) {
    if (left.take_first() != right.take_first()) {
      return false;
    }
  }
  return left.empty() && right.empty();
}

void append_index_key(const IndexKey& key, std::string& encoded) {
  encoded += static_cast<char>(key.index);
  encoded += static_cast<char>(key.text.size());
  encoded += key.text;
}

void append_or_pack_index_key(const IndexKey& key, std::string_view value, std::string& encoded,
                              uint16_t& saved_bytes) {
  const bool may_pack = key.index < indexes_per_record_max &&
                        value.size() <= packing_value_bytes_max &&
                        key.text.size() <= RangeInValue::length_max &&
                        saved_bytes + key.text.size() <= bytes_saved_by_packing_max;
  const size_t offset = may_pack ? value.find(key.text) : std::string_view::npos;
  if (offset == std::string_view::npos || key.text.size() <= sizeof(RangeInValue)) {
    return append_index_key(key, encoded);
  }
  const auto range = std::bit_cast<RangeBytes>(
      RangeInValue{static_cast<uint16_t>(offset), static_cast<uint16_t>(key.text.size())});
  saved_bytes += static_cast<uint16_t>(key.text.size() - range.size());
  append_index_key({packed_index_offset + key.index, {range.data(), range.size()}}, encoded);
}

}  // namespace saekin::storage
