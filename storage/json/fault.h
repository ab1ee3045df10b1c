#pragma once

#include <cstdint>

namespace saekin::storage::json {

// Why an operation on a path fails.
enum class Fault : uint8_t {
  none,
  path_not_found,
  path_mismatch,  // what is there is of the wrong type for the path or the operation
  path_invalid,
  path_too_big,
  path_exists,
  not_json,
  document_too_deep,
  value_invalid,
  value_too_deep,
  number_too_big,  // the one that is there
  delta_invalid,
};

}  // namespace saekin::storage::json
