#include "cli/formats/csv_columns.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "storage/base/unicode.h"

namespace saekin::cli {
namespace {

using storage::Field;

bool is_same_name(std::string_view left, std::string_view right) {
  return storage::normalise(left, true) == storage::normalise(right, true);
}

// A name such as "No." or "Price (approx. net)" is not a path.
Field field_named(const std::string& name) {
  constexpr size_t steps_max = 16;
  const Field steps = absl::StrSplit(name, '.');
  const bool is_path = name.find(' ') == std::string::npos && steps.size() <= steps_max &&
                       std::ranges::none_of(steps, &std::string::empty);
  return is_path ? steps : Field{name};
}

struct KnownFields {
  std::vector<Field> all;
  std::vector<Field> numbers;
};

KnownFields fields_of_rule(const storage::RecordSchema& record) {
  KnownFields known;
  for (const storage::IndexSchema& index : record.indexes) {
    known.all.push_back(index.field);
    known.all.insert(known.all.end(), index.parts.begin(), index.parts.end());
    for (const storage::Condition& condition : index.where) {
      known.all.push_back(condition.field);
    }
    if (const storage::ViewSchema* const view = index.view()) {
      (view->orders_numbers ? known.numbers : known.all).push_back(view->order);
    } else if (const storage::TotalSchema* const total = index.total()) {
      known.numbers.push_back(total->sum);
    }
  }
  known.all.insert(known.all.end(), known.numbers.begin(), known.numbers.end());
  return known;
}

// Gives each step the spelling of the first known field that has the same steps up to there.
void respell(Field& field, const std::vector<Field>& known) {
  if (std::ranges::count(known, field) != 0) {
    return;
  }
  for (size_t step = 0; step < field.size(); ++step) {
    const auto found = std::ranges::find_if(known, [&](const Field& other) {
      return other.size() > step &&
             std::equal(field.begin(), field.begin() + static_cast<ptrdiff_t>(step) + 1,
                        other.begin(), is_same_name);
    });
    if (found != known.end()) {
      field[step] = (*found)[step];
    }
  }
}

Column& column_named(std::vector<Column>& columns, const std::string& name, const Row& header) {
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return is_same_name(column.name, name); });
  if (found == columns.end()) {
    throw std::invalid_argument(fmt::format(
        "the header has no column \"{}\", but only: {}. If a title is above the header, "
        "give --skip-lines",
        name, fmt::join(header, " | ")));
  }
  return *found;
}

// After sorting, a field comes directly before one that is equal to it or nested in it.
void require_distinct(const std::vector<Column>& columns) {
  std::vector<Field> fields;
  for (const Column& column : columns) {
    if (!column.name.empty()) {
      fields.push_back(column.field);
    }
  }
  std::ranges::sort(fields);
  const auto clash = std::ranges::adjacent_find(fields, [](const Field& outer, const Field& inner) {
    return std::ranges::mismatch(outer, inner).in1 == outer.end();
  });
  if (clash != fields.end()) {
    throw std::invalid_argument(
        fmt::format("the header has more than one column for \"{}\"", fmt::join(*clash, ".")));
  }
}

// Any other column would give text or an object, which the rule's index silently skips.
void require_json_for_arrays(const std::vector<Column>& columns, const std::vector<Field>& known) {
  for (const Field& field : known) {
    const Field array(field.begin(), std::ranges::find(field, storage::every_element));
    const auto misses_array = [&](const Column& column) {
      const bool is_within = std::ranges::mismatch(array, column.field).in1 == array.end();
      return is_within && (column.field != array || column.type != Column::Type::json);
    };
    if (array != field && !array.empty() && std::ranges::any_of(columns, misses_array)) {
      throw std::invalid_argument(fmt::format(
          "the rules expect an array in \"{0}\"; put it in one column as JSON, and give --json {0}",
          fmt::join(array, ".")));
    }
  }
}

}  // namespace

std::vector<Column> columns_of(const Row& header, const std::vector<std::string>& key_fields,
                               const ColumnTypes& types, const storage::RecordSchema* record) {
  KnownFields known = record != nullptr ? fields_of_rule(*record) : KnownFields();
  std::ranges::transform(key_fields, std::back_inserter(known.all), field_named);

  std::vector<Column> columns;
  for (const std::string& name : header) {
    Field field = field_named(name);
    respell(field, known.all);
    const bool is_number = std::ranges::count(known.numbers, field) != 0;
    const bool is_known = std::ranges::count(known.all, field) != 0;
    columns.push_back(
        {name, field, is_number ? Column::Type::number : Column::Type::text, is_known});
  }
  for (const std::string& name : key_fields) {
    column_named(columns, name, header).is_in_key = true;
  }
  for (const auto& [names, type] : {std::pair{&types.numbers, Column::Type::number},
                                    {&types.booleans, Column::Type::boolean},
                                    {&types.json, Column::Type::json}}) {
    for (const std::string& name : *names) {
      column_named(columns, name, header).type = type;
    }
  }
  require_distinct(columns);
  require_json_for_arrays(columns, known.all);
  return columns;
}

}  // namespace saekin::cli
