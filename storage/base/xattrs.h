// A document's extended attributes are names with JSON values, which only sub-document requests
// see. An item and the journal store them as one string, in which each attribute is:
//
//   | length of the name (1) | length of the value (4) | name | value |
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace saekin::storage {

inline constexpr size_t xattr_name_bytes_max = 15;
inline constexpr size_t xattrs_per_item_max = 256;

// An SDK's transaction stages its change to a document in this attribute.
inline constexpr std::string_view staging_xattr = "txn";

struct Xattr {
  std::string_view name;
  std::string_view value;
};

// The other functions need a string for which this is true.
bool are_valid_xattrs(std::string_view encoded);

void append_xattr(const Xattr& xattr, std::string& encoded);
std::vector<Xattr> decode_xattrs(std::string_view encoded);
std::optional<std::string_view> find_xattr(std::string_view encoded, std::string_view name);
// Returns the attributes with this one set, or removed if there is no value.
std::string with_xattr(std::string_view encoded, std::string_view name,
                       std::optional<std::string_view> value);
// Returns the attributes that outlive a delete, which are those whose names start with `_`.
std::string system_xattrs_in(std::string_view encoded);

}  // namespace saekin::storage
