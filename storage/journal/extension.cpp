#include "storage/journal/extension.h"

#include <cstring>
#include <optional>

#include "storage/base/xattrs.h"

namespace saekin::storage {
namespace {

enum class Tag : uint8_t { collection = 1, xattrs = 3, tombstone = 4 };

constexpr size_t field_header_bytes = sizeof(Tag) + sizeof(uint32_t);

char* put_number(size_t number, char* at) {
  const auto word = static_cast<uint32_t>(number);
  std::memcpy(at, &word, sizeof word);
  return at + sizeof word;
}

char* put_field_header(Tag tag, size_t bytes, char* at) {
  *at = static_cast<char>(tag);
  return put_number(bytes, at + 1);
}

// Takes a length of 4 bytes, and then that many bytes. Returns nothing if they are not all there.
std::optional<std::string_view> take_counted(std::string_view& rest) {
  uint32_t length = 0;
  if (rest.size() < sizeof length) {
    return std::nullopt;
  }
  std::memcpy(&length, rest.data(), sizeof length);
  if (rest.size() < sizeof length + length) {
    return std::nullopt;
  }
  const std::string_view bytes = rest.substr(sizeof length, length);
  rest.remove_prefix(sizeof length + length);
  return bytes;
}

Decoding decode_field(Tag tag, std::string_view bytes, Change& change) {
  bool is_valid = false;
  if (tag == Tag::collection) {
    is_valid = bytes.size() == sizeof change.collection;
    std::memcpy(&change.collection, bytes.data(), is_valid ? bytes.size() : 0);
  } else if (tag == Tag::xattrs) {
    is_valid = are_valid_xattrs(bytes) && change.kind == Change::Kind::put;
    change.contents.xattrs = bytes;
  } else if (tag == Tag::tombstone) {
    is_valid = bytes.empty();
    change.contents.is_tombstone = true;
  } else {
    return Decoding::too_new;
  }
  return is_valid ? Decoding::ok : Decoding::malformed;
}

}  // namespace

size_t EntryExtension::encoded_bytes() const {
  return sizeof(uint32_t) +
         (collection != default_collection ? field_header_bytes + sizeof collection : 0) +
         (is_tombstone ? field_header_bytes : 0) +
         (xattrs_bytes != 0 ? field_header_bytes + xattrs_bytes : 0);
}

char* EntryExtension::encode_up_to_xattrs(char* at) const {
  at = put_number(encoded_bytes() - sizeof(uint32_t), at);
  if (collection != default_collection) {
    at = put_number(collection, put_field_header(Tag::collection, sizeof collection, at));
  }
  if (is_tombstone) {
    at = put_field_header(Tag::tombstone, 0, at);
  }
  return xattrs_bytes != 0 ? put_field_header(Tag::xattrs, xattrs_bytes, at) : at;
}

Decoding decode_extension(std::string_view& bytes, Change& change) {
  std::optional<std::string_view> fields = take_counted(bytes);
  if (!fields) {
    return Decoding::malformed;
  }
  while (!fields->empty()) {
    const auto tag = static_cast<Tag>(fields->front());
    fields->remove_prefix(1);
    const std::optional<std::string_view> field = take_counted(*fields);
    const Decoding verdict = field ? decode_field(tag, *field, change) : Decoding::malformed;
    if (verdict != Decoding::ok) {
      return verdict;
    }
  }
  const Contents& contents = change.contents;
  const bool is_valid = change.collection <= collection_id_max &&
                        (!contents.is_tombstone || !contents.xattrs.empty()) &&
                        (!change.leaves_item() || change.attributes.kept);
  return is_valid ? Decoding::ok : Decoding::malformed;
}

}  // namespace saekin::storage
