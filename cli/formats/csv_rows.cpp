#include "cli/formats/csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <string_view>

#include "storage/base/unicode.h"

namespace saekin::cli {
namespace {

char delimiter_of_header(const LineReader& lines, std::string_view header) {
  std::string found;
  bool is_quoted = false;
  for (const char letter : header) {
    is_quoted ^= letter == '"';
    const bool is_candidate = std::string_view(",;\t|").find(letter) != std::string_view::npos;
    if (is_candidate && !is_quoted && found.find(letter) == std::string::npos) {
      found += letter;
    }
  }
  if (found.size() > 1) {
    lines.fail(lines.number(), "the header has more than one of , ; | and tab. Give --delimiter");
  }
  return found.empty() ? ',' : found.front();
}

// Collects the cells of one row from its lines.
class RowParser {
 public:
  explicit RowParser(char delimiter) {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&parser_, size_t{64} * 1024);
  }
  ~RowParser() { csv_free(&parser_); }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  // Returns false if a quote is misplaced.
  bool take_line(std::string_view line) { return parse(line) && parse("\n"); }

  Row row;
  bool is_complete = false;

 private:
  bool parse(std::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), on_cell, on_row_end, this) == text.size();
  }

  static void on_cell(void* bytes, size_t size, void* self) {
    Row& cells = static_cast<RowParser*>(self)->row;
    if (cells.size() <= csv_columns_max) {
      cells.emplace_back(storage::trim_white_space({static_cast<const char*>(bytes), size}));
    }
  }

  static void on_row_end(int /*terminator*/, void* self) {
    static_cast<RowParser*>(self)->is_complete = true;
  }

  csv_parser parser_{};
};

// Parses the row that starts with `line`, which continues for as long as a quote is open.
void complete_row(RowParser& parser, LineReader& lines, std::optional<std::string_view> line) {
  const uint64_t first_line = lines.number();
  parser.row.clear();
  parser.is_complete = false;
  for (size_t bytes = 0; line && bytes < record_bytes_max; line = lines.next()) {
    bytes += line->size() + 1;
    if (!parser.take_line(*line)) {
      lines.fail(
          first_line,
          "a quote is misplaced. A cell that has one must be in quotes, with its own doubled");
    }
    if (parser.row.size() > csv_columns_max) {
      lines.fail(first_line,
                 "a row may have at most " + std::to_string(csv_columns_max) + " cells");
    }
    if (parser.is_complete) {
      return;
    }
  }
  lines.fail(first_line, "a quote is not closed");
}

}  // namespace

void read_csv_rows(LineReader& lines, std::optional<char> delimiter, const OnRow& on_row) {
  constexpr std::string_view hint = "sep=";
  std::optional<std::string_view> line = lines.next_with_text();
  if (line && line->starts_with(hint) && line->size() == hint.size() + 1) {
    delimiter = delimiter.value_or(line->back());
    line = lines.next_with_text();
  }
  if (!delimiter) {
    delimiter = delimiter_of_header(lines, line.value_or(""));
  }
  RowParser parser(*delimiter);
  for (; line; line = lines.next_with_text()) {
    const uint64_t first_line = lines.number();
    complete_row(parser, lines, line);
    if (!std::ranges::all_of(parser.row, &std::string::empty)) {
      on_row(parser.row, first_line, *delimiter);
    }
  }
}

}  // namespace saekin::cli
