#include "storage/base/xattrs.h"

#include <cstdint>
#include <cstring>

namespace saekin::storage {
namespace {

constexpr size_t header_bytes = 1 + sizeof(uint32_t);

// Returns nothing if the bytes do not start with a whole attribute.
std::optional<Xattr> take_xattr(std::string_view& rest) {
  if (rest.size() < header_bytes) {
    return std::nullopt;
  }
  const size_t name_bytes = static_cast<uint8_t>(rest[0]);
  uint32_t value_bytes = 0;
  std::memcpy(&value_bytes, &rest[1], sizeof value_bytes);
  if (rest.size() < header_bytes + name_bytes + value_bytes) {
    return std::nullopt;
  }
  const Xattr xattr{rest.substr(header_bytes, name_bytes),
                    rest.substr(header_bytes + name_bytes, value_bytes)};
  rest.remove_prefix(header_bytes + name_bytes + value_bytes);
  return xattr;
}

}  // namespace

void append_xattr(const Xattr& xattr, std::string& encoded) {
  const auto value_bytes = static_cast<uint32_t>(xattr.value.size());
  encoded += static_cast<char>(xattr.name.size());
  encoded.append(reinterpret_cast<const char*>(&value_bytes), sizeof value_bytes);
  encoded.append(xattr.name).append(xattr.value);
}

bool are_valid_xattrs(std::string_view encoded) {
  while (const std::optional<Xattr> xattr = take_xattr(encoded)) {
    if (xattr->name.empty() || xattr->name.size() > xattr_name_bytes_max || xattr->value.empty()) {
      return false;
    }
  }
  return encoded.empty();
}

std::vector<Xattr> decode_xattrs(std::string_view encoded) {
  std::vector<Xattr> xattrs;
  while (const std::optional<Xattr> xattr = take_xattr(encoded)) {
    xattrs.push_back(*xattr);
  }
  return xattrs;
}

std::optional<std::string_view> find_xattr(std::string_view encoded, std::string_view name) {
  while (const std::optional<Xattr> xattr = take_xattr(encoded)) {
    if (xattr->name == name) {
      return xattr->value;
    }
  }
  return std::nullopt;
}

std::string with_xattr(std::string_view encoded, std::string_view name,
                       std::optional<std::string_view> value) {
  std::string changed;
  while (const std::optional<Xattr> xattr = take_xattr(encoded)) {
    if (xattr->name != name) {
      append_xattr(*xattr, changed);
    }
  }
  if (value) {
    append_xattr({name, *value}, changed);
  }
  return changed;
}

[[gnu::noinline]] std::string system_xattrs_in(std::string_view encoded) {
  std::string kept;
  while (const std::optional<Xattr> xattr = take_xattr(encoded)) {
    if (xattr->name.starts_with('_')) {
      append_xattr(*xattr, kept);
    }
  }
  return kept;
}

}  // namespace saekin::storage
