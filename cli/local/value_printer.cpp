#include "cli/local/value_printer.h"

#include <utility>

#include "cli/local/terminal.h"
#include "storage/json/validity.h"

namespace saekin::cli {

void JsonPrinter::print(std::string_view part) {
  if (!output_is_terminal()) {
    return print_exactly(part);
  }
  std::string text;
  for (const char letter : part) {
    lay_out(letter, text);
  }
  print_exactly(printable_lines(text));
}

void JsonPrinter::lay_out(char letter, std::string& text) {
  const auto start_line = [&](size_t depth) { text.append("\n").append(2 * depth, ' '); };
  const size_t depth_before = nesting_.depth();
  const bool is_in_string = nesting_.take(letter);
  if (!is_in_string && is_blank_letter(letter)) {
    return;
  }
  const bool closes = nesting_.depth() < depth_before;
  const bool is_first = std::exchange(has_just_opened_, nesting_.depth() > depth_before);
  // An empty object or array stays on one line.
  if (is_first != closes) {
    start_line(closes ? nesting_.depth() : depth_before);
  }
  text += letter;
  if (!is_in_string && letter == ',') {
    start_line(nesting_.depth());
  } else if (!is_in_string && letter == ':') {
    text += ' ';
  }
}

bool is_json(std::string_view text) {
  return storage::json::validate_with_any_number(text) == storage::json::Fault::none;
}

void print_value(std::string_view value) {
  if (is_json(value)) {
    JsonPrinter().print(value);
  } else {
    output_is_terminal() ? print_exactly(printable_lines(value)) : print_exactly(value);
  }
}

}  // namespace saekin::cli
