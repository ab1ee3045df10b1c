#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/formats/csv_rows.h"
#include "storage/schema/schema.h"

namespace saekin::cli {

// The names of the columns that do not hold text.
struct ColumnTypes {
  std::vector<std::string> numbers{};
  std::vector<std::string> booleans{};
  std::vector<std::string> json{};
};

struct Column {
  enum class Type : uint8_t { text, number, boolean, json };

  std::string name;  // This is empty for a column without a name, which must have no values.
  storage::Field field;
  Type type = Type::text;
  bool is_known = false;  // The key or a rule uses the column.
  bool is_in_key = false;
  bool may_group_by_points = false;  // Its numbers may have points between the thousands.
};

// Gives each cell of the header its field and its type. A name such as address.city is a nested
// field. A name that differs only in letter case from a field of the record's rule or of the key
// takes that spelling, and a field that the rule adds up or sorts as a number is a number. `record`
// may be null. Throws std::invalid_argument if the header cannot be used.
std::vector<Column> columns_of(const Row& header, const std::vector<std::string>& key_fields,
                               const ColumnTypes& types, const storage::RecordSchema* record);

}  // namespace saekin::cli
