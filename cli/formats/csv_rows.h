#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/formats/line_reader.h"

namespace saekin::cli {

inline constexpr size_t csv_columns_max = 16'384;

using Row = std::vector<std::string>;
using OnRow = std::function<void(const Row&, uint64_t first_line, char delimiter)>;

// Reads CSV with libcsv, and skips rows whose cells are all empty. A cell loses the white space
// around it. Without a `delimiter`, a first line such as sep=; names it, or else it is whichever of
// comma, semicolon, tab and | the header has. Throws std::runtime_error if a quote is misplaced.
void read_csv_rows(LineReader& lines, std::optional<char> delimiter, const OnRow& on_row);

}  // namespace saekin::cli
