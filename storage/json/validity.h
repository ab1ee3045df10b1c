#pragma once

#include <cstddef>
#include <string_view>

#include "storage/json/fault.h"

namespace saekin::storage::json {

// Of objects and arrays within each other.
inline constexpr size_t depth_max = 1024;

// None, not_json or document_too_deep. Integers may go beyond 64 bits, and a surrogate may be
// alone.
Fault judge(std::string_view text);

}  // namespace saekin::storage::json
