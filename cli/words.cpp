#include "cli/words.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "cli/local/json_nesting.h"
#include "storage/json/text.h"

namespace saekin::cli {
namespace {

constexpr std::string_view word_separators = " \t\r";

// Returns the size of the JSON string, object or array at the start of the text.
size_t json_bytes_at_start(std::string_view text) {
  JsonNesting nesting;
  for (size_t at = 0; at < text.size(); ++at) {
    nesting.take(text[at]);
    if (nesting.is_at_top()) {
      return at + 1;
    }
  }
  throw std::invalid_argument("a bracket or a quote is not closed");
}

std::string take_quoted_word(std::string_view& rest) {
  const bool is_literal = rest.starts_with('\'');
  const size_t end = is_literal ? rest.find('\'', 1) : json_bytes_at_start(rest) - 1;
  if (end == std::string_view::npos) {
    throw std::invalid_argument("a quote is not closed");
  }
  const std::string_view inside = rest.substr(1, end - 1);
  rest.remove_prefix(end + 1);
  const std::optional<std::string> word =
      is_literal ? std::string(inside) : storage::json::unescape(inside);
  if (!word) {
    throw std::invalid_argument("a word in double quotes has an escape that JSON does not have");
  }
  if (!rest.empty() && !is_blank_letter(rest.front())) {
    throw std::invalid_argument("a space must follow a closing quote");
  }
  return *word;
}

std::string take_word(std::string_view& rest) {
  if (rest.starts_with('\'') || rest.starts_with('"')) {
    return take_quoted_word(rest);
  }
  const size_t json_bytes = storage::json::is_container(rest[0]) ? json_bytes_at_start(rest) : 0;
  const std::string_view word = rest.substr(0, rest.find_first_of(word_separators, json_bytes));
  rest.remove_prefix(word.size());
  return std::string(word);
}

}  // namespace

std::vector<std::string> split_into_words(std::string_view line) {
  std::vector<std::string> words;
  for (;;) {
    line.remove_prefix(std::min(line.find_first_not_of(word_separators), line.size()));
    if (line.empty()) {
      return words;
    }
    words.push_back(take_word(line));
  }
}

}  // namespace saekin::cli
