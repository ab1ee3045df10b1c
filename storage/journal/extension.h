// The part of an entry that holds a collection id, extended attributes and the mark of a tombstone.
// docs/data-format.md specifies the bytes.
#pragma once

#include <cstddef>
#include <string_view>

#include "storage/journal/entry.h"

namespace saekin::storage {

// The xattrs are given by their size, so that they can be copied straight from an item.
struct EntryExtension {
  CollectionId collection;
  size_t xattrs_bytes;
  bool is_tombstone;

  bool is_needed() const { return collection != default_collection || xattrs_bytes != 0; }
  size_t encoded_bytes() const;
  // Returns the address at which the xattrs belong. They are the last bytes of the extension.
  char* encode_up_to_xattrs(char* at) const;
};

// Reads the extension at the start of `bytes` into the change, and removes it from `bytes`.
Decoding decode_extension(std::string_view& bytes, Change& change);

}  // namespace saekin::storage
