#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/json/body.h"
#include "storage/table/item.h"

namespace saekin::storage {

// A copy of an item, which can be parsed with nothing locked.
struct Document {
  static Document of(const Item& item, UnixTime now) {
    return {.body = json::Body(item.value(), item.access.known_json),
            .xattrs = item.xattrs(),
            .is_tombstone = item.is_tombstone(),
            .flags = item.flags(),
            .expiry = item.is_tombstone() ? never : item.expiry,
            .cas = item.cas,
            .shown_cas = item.shown_cas(now)};
  }

  bool is_locked() const { return shown_cas != cas; }

  json::Body body{""};
  std::string xattrs{};
  bool is_tombstone = false;
  uint32_t flags = 0;
  UnixTime expiry = never;
  uint64_t cas = 0;
  uint64_t shown_cas = 0;
};

// Paths address a document's extended attributes as the members of one object.
json::Body xattrs_as_object(std::string_view xattrs);
// Returns nothing if the object has too many members.
std::optional<std::string> xattrs_of_object(const json::Body& object);

}  // namespace saekin::storage
