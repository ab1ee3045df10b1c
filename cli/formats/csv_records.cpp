#include "cli/formats/csv_records.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "cli/local/value_printer.h"
#include "storage/json/writing.h"

namespace saekin::cli {
namespace {

// A spreadsheet saves a long number as 1.23457E+11, and the other digits are lost.
bool looks_rounded(std::string_view cell) {
  const size_t exponent = cell.find("E+");
  const bool has_one_leading_digit = exponent == 1 || cell.find_first_of(".,") == 1;
  return exponent != std::string_view::npos && has_one_leading_digit &&
         cell.find_first_not_of("0123456789.,E+") == std::string_view::npos;
}

bool has_only_digits_and_points(std::string_view cell) {
  return cell.find_first_not_of("-0123456789.") == std::string_view::npos;
}

// A program that holds ids as floats saves 1001 as 1001.0.
bool looks_like_id_with_point(std::string_view cell) {
  return has_only_digits_and_points(cell) && cell.ends_with(".0") &&
         cell.find('.') + 2 == cell.size();
}

// Where the decimal mark is a comma, 1.200 is a whole number.
bool looks_grouped(std::string_view cell) {
  const size_t point = cell.find('.');
  return has_only_digits_and_points(cell) && !cell.starts_with('0') && point <= 4 &&
         point + 4 == cell.size();
}

void append_cell(std::string& json, const Column& column, const std::string& cell) {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds) {
      throw BadRecord(fmt::format(R"(column "{}" has "{}", {})", column.name, cell, otherwise));
    }
  };
  const bool is_number = column.type == Column::Type::number;
  require(!(is_number || column.is_known) || !looks_rounded(cell),
          "which a spreadsheet may have rounded; save the number with all its digits");
  require(!column.is_in_key || !looks_like_id_with_point(cell),
          "which would put a decimal point in the key; save it as a whole number");
  require(!is_number || !column.may_group_by_points || !looks_grouped(cell),
          "whose point may separate thousands; remove it, or give --json for a fraction");
  if (column.type == Column::Type::text) {
    storage::json::append_string(json, cell);
  } else if (column.type == Column::Type::boolean) {
    const std::string lower = absl::AsciiStrToLower(cell);
    require(lower == "true" || lower == "false", "which is not true or false");
    json += lower;
  } else {
    require(is_json(cell) && (!is_number || cell.find_first_of("-0123456789") == 0),
            is_number ? "which is not a plain number, such as 1234.5" : "which is not valid JSON");
    json += cell;
  }
}

// A member of the objects that the rows become.
struct FieldNode {
  std::string name{};
  std::optional<size_t> column{};  // If this is empty, the member is an object.
  std::vector<FieldNode> members{};

  void add(std::span<const std::string> steps, size_t column_index) {
    if (steps.empty()) {
      column = column_index;
      return;
    }
    const auto found = std::ranges::find(members, steps.front(), &FieldNode::name);
    FieldNode& member = found != members.end() ? *found : members.emplace_back();
    member.name = steps.front();
    member.add(steps.subspan(1), column_index);
  }

  bool has_value_in(const Row& row) const {
    const auto has_value = [&](const FieldNode& member) { return member.has_value_in(row); };
    return column ? !row[*column].empty() : std::ranges::any_of(members, has_value);
  }

  void append_value(std::string& json, const std::vector<Column>& columns, const Row& row) const {
    if (column) {
      return append_cell(json, columns[*column], row[*column]);
    }
    json += '{';
    for (const FieldNode& member : members) {
      if (member.has_value_in(row)) {
        json += json.ends_with('{') ? "" : ",";
        storage::json::append_string(json, member.name);
        member.append_value(json.append(":"), columns, row);
      }
    }
    json += '}';
  }
};

class RecordBuilder {
 public:
  RecordBuilder(Row header, std::vector<Column> columns)
      : header_(std::move(header)), columns_(std::move(columns)) {
    for (size_t index = 0; index < columns_.size(); ++index) {
      if (!columns_[index].name.empty()) {
        root_.add(columns_[index].field, index);
        cells_needed_ = index + 1;
      }
    }
  }

  std::string record_of(const Row& row) const {
    if (row == header_) {
      throw BadRecord("this row repeats the header");
    }
    if (row.size() < cells_needed_) {
      throw BadRecord(
          fmt::format("the header has {} cells, and this row only {}", cells_needed_, row.size()));
    }
    for (size_t index = 0; index < row.size(); ++index) {
      if (!row[index].empty() && (index >= header_.size() || header_[index].empty())) {
        throw BadRecord(
            fmt::format("cell {} has a value, but the header has no name for it. A "
                        "cell that has the delimiter in it must be in quotes",
                        index + 1));
      }
    }
    std::string json;
    root_.append_value(json, columns_, row);
    return json;
  }

 private:
  const Row header_;
  const std::vector<Column> columns_;
  FieldNode root_;
  size_t cells_needed_ = 0;
};

}  // namespace

void read_csv_records(LineReader& lines, const KeyTemplate& keys, const CsvSettings& settings,
                      const storage::RecordSchema* record, const ItemSink& sink) {
  std::optional<RecordBuilder> builder;
  uint64_t count = 0;
  read_csv_rows(lines, settings.delimiter, [&](const Row& row, uint64_t line, char delimiter) {
    try {
      if (!builder) {
        std::vector<Column> columns = columns_of(row, keys.fields(), settings.types, record);
        for (Column& column : columns) {
          column.may_group_by_points = delimiter != ',';
        }
        builder.emplace(row, std::move(columns));
        return;
      }
      const uint64_t index = count++;
      Item item{.value = builder->record_of(row), .line = line};
      item.key = keys.key_for(item.value, index);
      sink.add(item);
    } catch (const std::invalid_argument& fault_in_header) {
      lines.fail(line, fault_in_header.what());
    } catch (const BadRecord& fault) {
      sink.refuse(line, fault.what());
    }
  });
}

}  // namespace saekin::cli
