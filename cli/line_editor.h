#pragma once

#include <optional>
#include <string>

namespace saekin::cli {

// Reads lines from the terminal with libedit, with history and completion. The library has global
// state, so there may be only one of these.
class LineEditor {
 public:
  static constexpr int history_lines_max = 1000;

  LineEditor();

  // Returns nothing at the end of the input, or after a signal. A line that starts with a space
  // stays out of the history.
  std::optional<std::string> read_line();

 private:
  std::string history_path_;  // This is empty if the user has no home.
};

}  // namespace saekin::cli
