#pragma once

#include <optional>

#include "cli/formats/csv_columns.h"
#include "cli/formats/item_sink.h"
#include "cli/formats/key_template.h"
#include "cli/formats/line_reader.h"

namespace saekin::cli {

struct CsvSettings {
  std::optional<char> delimiter{};
  ColumnTypes types{};
};

// Turns each row below the header into a JSON object, which has no field for an empty cell.
// `record` is the rule that the keys match, or null.
void read_csv_records(LineReader& lines, const KeyTemplate& keys, const CsvSettings& settings,
                      const storage::RecordSchema* record, const ItemSink& sink);

}  // namespace saekin::cli
