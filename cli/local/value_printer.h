// Prints values: readably on a terminal, and byte for byte anywhere else.

#pragma once

#include <string>
#include <string_view>

#include "cli/local/json_nesting.h"

namespace saekin::cli {

// Prints valid JSON that arrives in parts. On a terminal, it changes only the white space, so
// numbers keep their digits and members keep their order.
class JsonPrinter {
 public:
  // A part must not end inside a character.
  void print(std::string_view part);

 private:
  void lay_out(char letter, std::string& text);

  JsonNesting nesting_;
  bool has_just_opened_ = false;
};

bool is_json(std::string_view text);
void print_value(std::string_view value);

}  // namespace saekin::cli
