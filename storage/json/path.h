// A path leads into a document: `address.city`, `tags[0]`, `tags[-1]` for the last element, or
// nothing for the whole. A name is spelled as within a JSON string. Backticks go around one that
// has dots or brackets, and two in a row stand for one.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/json/fault.h"
#include "storage/json/text.h"

namespace saekin::storage::json {

inline constexpr size_t path_bytes_max = 1024;
inline constexpr size_t path_steps_max = 32;

struct Step {
  enum class Kind : uint8_t { name, index, last };

  Kind kind;
  std::string name{};
  std::string spelling{};  // of the name, in JSON
  size_t index = 0;
};

struct Path {
  Fault fault = Fault::none;
  std::vector<Step> steps{};

  bool ends_in(Step::Kind kind) const { return !steps.empty() && steps.back().kind == kind; }
};

Path parse_path(std::string_view text);

// How far a path leads.
struct Trail {
  Fault fault = Fault::none;  // or path_not_found, or path_mismatch
  size_t steps_taken = 0;
  // What the path names. If a step found nothing, the end of the members that it looked among.
  Member member{};
};

// The text must be valid. Of two members with one name, it takes the first.
Trail follow(std::string_view text, const Path& path);

}  // namespace saekin::storage::json
