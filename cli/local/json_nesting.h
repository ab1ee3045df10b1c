#pragma once

#include <cstddef>

namespace saekin::cli {

// Follows the strings and brackets of JSON text that arrives a letter at a time. It does not
// validate the text.
class JsonNesting {
 public:
  // Returns true if the letter is part of a string, including its quotes.
  bool take(char letter) {
    if (is_in_string_) {
      is_in_string_ = is_escaped_ || letter != '"';
      is_escaped_ = !is_escaped_ && letter == '\\';
      return true;
    }
    if (letter == '{' || letter == '[') {
      ++depth_;
    } else if ((letter == '}' || letter == ']') && depth_ != 0) {
      --depth_;
    }
    is_in_string_ = letter == '"';
    return is_in_string_;
  }

  size_t depth() const { return depth_; }
  bool is_at_top() const { return depth_ == 0 && !is_in_string_; }

 private:
  size_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

inline bool is_blank_letter(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r';
}

}  // namespace saekin::cli
