// The catalog is the rules as a data folder stores them: one JSON object, which
// docs/data-format.md specifies.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/schema/schema.h"

namespace saekin::storage {

// It leaves out the indexes that are not in effect.
std::string encode_catalog(const Schema& schema);

// Returns nothing unless this release understands everything in the text.
std::optional<Schema> decode_catalog(std::string_view text);

// Rules that encode to the same text have the same digest.
uint64_t digest_of_catalog(const Schema& schema);

}  // namespace saekin::storage
