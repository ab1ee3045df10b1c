// Finds the way about JSON text by offset, so that one part can be read or replaced and the rest
// left as it is. The text must be valid.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace saekin::storage::json {

inline bool is_container(char first_letter) {
  return first_letter == '{' || first_letter == '[';
}

size_t skip_blanks(std::string_view text, size_t at);

struct Extent {
  size_t end;
  size_t depth;  // 0 unless it is an object or an array
};

// Of the value that starts at `at`.
Extent measure(std::string_view text, size_t at);

inline std::string_view value_at(std::string_view text, size_t at) {
  return text.substr(at, measure(text, at).end - at);
}

// What the inside of a string stands for, or nothing if it could not be one. It need not be valid.
std::optional<std::string> unescape(std::string_view spelling);

// A member of an object or an element of an array, or the place after the last.
struct Member {
  bool exists = false;
  bool has_name = false;
  size_t index = 0;
  size_t after_previous = 0;  // just past the value before, or the opening bracket
  size_t start = 0;           // of the name, if it has one
  size_t value = 0;
  std::string_view name_spelling{};

  bool is_named(std::string_view name) const;
};

Member first_member(std::string_view text, size_t container);
Member next_member(std::string_view text, const Member& member);
// Its index is the number of members.
Member end_of_members(std::string_view text, size_t container);

}  // namespace saekin::storage::json
