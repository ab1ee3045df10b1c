#include "cli/line_editor.h"

#include <editline/readline.h>
#include <sys/stat.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <vector>

#include "cli/command_line.h"
#include "cli/words.h"

namespace saekin::cli {
namespace {

std::vector<std::string> completions;

// libedit calls this with 0, 1 and so on, until it returns null, and frees each result.
char* next_completion(const char* /*start*/, int index) {
  const auto at = static_cast<size_t>(index);
  return at < completions.size() ? strdup(completions[at].c_str()) : nullptr;
}

// libedit gives an offset in characters, but the line in UTF-8.
std::string_view first_characters(std::string_view text, int count) {
  size_t bytes = 0;
  for (; count > 0 && bytes < text.size(); --count) {
    bytes += static_cast<size_t>(std::max(1, std::mblen(&text[bytes], text.size() - bytes)));
  }
  return text.substr(0, bytes);
}

// If no command or option fits, libedit completes the name of a file.
char** complete_word(const char* start, int start_offset, int /*end_offset*/) {
  std::vector<std::string> words;
  try {
    words = split_into_words(first_characters(rl_line_buffer, start_offset));
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
  completions = words_that_may_follow(words);
  if (words.empty()) {
    completions.insert(completions.end(), {"help", "quit"});
  }
  std::erase_if(completions, [&](const std::string& word) {
    return !word.starts_with(start) || (word.starts_with('-') && *start != '-');
  });
  return rl_completion_matches(start, next_completion);
}

}  // namespace

LineEditor::LineEditor() {
  // Keys are UTF-8 in any locale, and libedit would drop the letters that the locale lacks.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  rl_readline_name = "saekin-cli";
  rl_attempted_completion_function = complete_word;
  using_history();
  stifle_history(history_lines_max);
  if (const char* const home = std::getenv("HOME")) {
    history_path_ = std::string(home) + "/.saekin_history";
    read_history(history_path_.c_str());
  }
}

std::optional<std::string> LineEditor::read_line() {
  const std::unique_ptr<char, decltype(&std::free)> typed(readline("saekin> "), &std::free);
  if (!typed) {
    return std::nullopt;
  }
  std::string line = typed.get();
  if (!line.empty() && !line.starts_with(' ')) {
    add_history(line.c_str());
    // The history may hold personal data, so only its owner may read it.
    const mode_t usual_mask = umask(S_IRWXG | S_IRWXO);
    write_history(history_path_.c_str());
    umask(usual_mask);
  }
  return line;
}

}  // namespace saekin::cli
