#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "storage/json/operations.h"
#include "storage/json/path.h"

namespace saekin::storage::json {

// What a mutation comes to: `insertion` takes the place of the bytes in [from, to).
struct Splice {
  Answer answer{};
  size_t from = 0;
  size_t to = 0;
  std::string insertion{};
};

// The text and the path must be valid, and unless there is a fault, so is the result.
Splice plan_splice(std::string_view text, const Path& path, const Mutation& mutation);

}  // namespace saekin::storage::json
