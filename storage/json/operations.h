// What can be asked of the part of a document that a path names.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/json/fault.h"

namespace saekin::storage::json {

struct Query {
  enum class Kind : uint8_t {
    get,
    exists,
    count,  // the members of an object or an array
    whole,  // has no path, and the document need not be JSON
  };

  Kind kind;
  std::string_view path{};
};

struct Mutation {
  enum class Kind : uint8_t {
    insert,  // a member of an object
    upsert,  // the same
    replace,
    remove,
    append,      // to an array, one value or several with commas between
    prepend,     // the same
    insert_at,   // the same, at the index that ends the path
    add_unique,  // to an array with no object or array in it, comparing text
    count,       // adds the value to a signed 64-bit integer, which is 0 if it is missing
    whole,       // has no path, and neither value nor document need be JSON
  };

  Kind kind;
  std::string_view path{};
  std::string_view value{};
  // Makes the objects on the way, and the array at the end, if they are missing.
  bool creates_parents = false;
};

struct [[nodiscard]] Answer {
  Fault fault = Fault::none;
  std::string text{};  // from a query, or a mutation that counts
};

}  // namespace saekin::storage::json
