// An entry is one Change as a file stores it. docs/data-format.md specifies the bytes.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/journal/write_batch.h"
#include "storage/table/item.h"

namespace saekin::storage {

// Every entry has at least this many bytes apart from its key and value.
inline constexpr size_t entry_header_bytes = 15;

size_t encoded_bytes(const Change& change);
// Writes encoded_bytes() bytes, and returns their end. `continues` says that the next entry belongs
// to the same batch.
char* encode_entry(const Change& change, bool continues, char* destination) noexcept;

// These two encode a stored item as a put, without an extra copy of its value.
size_t encoded_bytes(const Item& item);
void encode_entry(const Item& item, bool declared, char* destination) noexcept;

enum class Decoding : uint8_t {
  ok,
  malformed,
  too_new,  // An entry has a kind or an extension that only a later release understands.
};

// Decodes the entries of one frame, from a file of the given format version. The changes refer to
// `bytes`. If `batch_ends` is given, it gets the index at which each batch ends.
Decoding decode_entries(std::string_view bytes, uint32_t version, std::vector<Change>& changes,
                        std::vector<size_t>* batch_ends = nullptr);

}  // namespace saekin::storage
