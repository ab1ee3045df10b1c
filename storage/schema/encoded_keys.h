// The form in which a record's item stores its index keys, one after another. Each is a byte for
// the index, a byte for the length, and the text.
//
// Most keys of a lookup appear unchanged in the record's value. Such a key is packed: it stores its
// position in the value, and not its text. The keys of views, totals and references are never
// packed.

#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "storage/schema/schema.h"

namespace saekin::storage {

// The byte for the index is 0 to 95 for a key with its text, and 96 to 127 for a packed key. It is
// 128 to 223 for a staged key, and 224 for the kind of a staged change, which staging.h explains.
inline constexpr size_t packed_index_offset = index_positions_max;
inline constexpr size_t staged_index_offset = packed_index_offset + indexes_per_record_max;
inline constexpr size_t kind_of_staged_change = staged_index_offset + index_positions_max;
static_assert(kind_of_staged_change <= UINT8_MAX);

// A longer value has no packed keys. It would gain little, and would take longer to search.
inline constexpr size_t packing_value_bytes_max = 1024;
inline constexpr size_t bytes_saved_by_packing_max = 1023;

struct IndexKey {
  size_t index;
  std::string_view text;

  bool operator==(const IndexKey&) const = default;
};

// The keys that one record has in one index. They are distinct, and in byte order.
using IndexKeyList = absl::InlinedVector<std::string_view, 4>;

// A view of encoded keys. The keys that it returns refer to `bytes` or to `value`.
struct EncodedKeys {
  std::string_view bytes{};
  std::string_view value{};  // This is needed only to read a key that may be packed.

  bool empty() const { return bytes.empty(); }
  IndexKey take_first();
  IndexKeyList of_index(size_t index) const;
  // Returns the first key that has this number, and all the keys after it.
  EncodedKeys from_first(size_t index) const;
  bool operator==(const EncodedKeys& other) const;
};

void append_index_key(const IndexKey& key, std::string& encoded);
// Does the same, but packs the key if it can, and adds the bytes that this saves to `saved_bytes`.
void append_or_pack_index_key(const IndexKey& key, std::string_view value, std::string& encoded,
                              uint16_t& saved_bytes);

}  // namespace saekin::storage
