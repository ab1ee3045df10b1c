#include "storage/schema/rule_comparison.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <iterator>

#include "storage/schema/field_text.h"

namespace saekin::storage {
namespace {

// No prefix holds a blank, so this cannot be a part of one.
constexpr const char* where_heading = " where ";

std::string describe_conditions(const IndexSchema& index) {
  std::vector<std::string> conditions;
  conditions.reserve(index.where.size());
  for (const auto& [field, values] : index.where) {
    const auto append_escaped = [](std::string* text, const std::string& value) {
      *text += absl::StrReplaceAll(value, {{"%", "%25"}, {"|", "%7C"}, {" ", "%20"}});
    };
    conditions.push_back(pointer_to(field) + "=" + absl::StrJoin(values, "|", append_escaped));
  }
  return conditions.empty() ? "" : where_heading + absl::StrJoin(conditions, " and ");
}

void describe_index(const RecordSchema& record, const IndexSchema& index,
                    std::vector<std::string>& lines) {
  std::string fields = pointer_to(index.field);
  for (const Field& part : index.parts) {
    absl::StrAppend(&fields, fields.empty() ? "" : " ", pointer_to(part));
  }
  lines.push_back(absl::StrCat("index ", record.prefix, " ", index.lookup, " ", fields,
                               describe_conditions(index)));
  for (const auto& [is_on, name] : {std::pair{index.unique, "unique "},
                                    {index.ignore_case, "ignore_case "},
                                    {index.trim, "trim "},
                                    {index.digits_only, "digits_only "}}) {
    if (is_on) {
      lines.push_back(name + index.lookup);
    }
  }
  if (!index.follow.empty()) {
    lines.push_back(absl::StrCat("follow ", index.lookup, " ", index.follow));
  }
}

// The lines of a rule in a named collection start with this.
std::string heading_of(const std::string& collection) {
  return collection.empty() ? "" : "in " + collection + ": ";
}

void describe_record(const Schema& schema, const RecordSchema& record,
                     std::vector<std::string>& lines) {
  const size_t first_line = lines.size();
  lines.push_back("record " + record.prefix);
  if (record.has_digit_ids) {
    lines.push_back("digit_ids " + record.prefix);
  }
  if (!record.children.empty()) {
    lines.push_back(absl::StrCat("children ", record.prefix, " ", record.children));
  }
  for (const IndexSchema& index : record.indexes) {
    if (!index.is_in_effect()) {
      continue;
    }
    if (index.is_plain_index()) {
      describe_index(record, index, lines);
    } else if (index.reference() != nullptr) {
      const RecordSchema& target = *schema.record_named(index.target.value());
      lines.push_back(absl::StrCat("reference ", record.prefix, " ", pointer_to(index.field),
                                   " to ", name_in_collection(target.collection, target.prefix)));
    }
  }
  for (std::string& line : std::span(lines).subspan(first_line)) {
    line.insert(0, heading_of(record.collection));
  }
}

// Returns the prefixes in the default collection. One that is not set is an empty string.
std::vector<std::string> prefixes_of(const Schema& schema) {
  std::vector<std::string> prefixes = schema.keep;
  for (const RecordSchema& record : schema.records) {
    if (!record.collection.empty()) {
      continue;
    }
    prefixes.insert(prefixes.end(), {record.prefix, record.children});
    for (const IndexSchema& index : record.indexes) {
      if (index.is_plain_index()) {
        prefixes.insert(prefixes.end(), {index.lookup, index.follow});
      }
    }
  }
  return prefixes;
}

}  // namespace

std::vector<std::string> describe_rules(const Schema& schema) {
  std::vector<std::string> lines;
  lines.reserve(schema.keep.size() + schema.sequences.size());
  for (const std::string& prefix : schema.keep) {
    lines.push_back("keep " + prefix);
  }
  for (const SequenceSchema& sequence : schema.sequences) {
    lines.push_back(heading_of(sequence.collection) + "sequence " + sequence.key);
  }
  for (const RecordSchema& record : schema.records) {
    describe_record(schema, record, lines);
  }
  if (!schema.batches.empty()) {
    lines.push_back("batches " + schema.batches);
  }
  std::ranges::sort(lines);
  return lines;
}

std::vector<std::string> lost_rules(std::span<const std::string> before, const Schema& now) {
  std::vector<std::string> lost;
  const std::vector<std::string> lines = describe_rules(now);
  std::ranges::set_difference(before, lines, std::back_inserter(lost));
  std::erase_if(lost, [&](const std::string& line) {
    return std::ranges::binary_search(lines, line.substr(0, line.find(where_heading)));
  });
  for (const std::string& prefix : prefixes_of(now)) {
    std::erase_if(lost, [&](const std::string& line) {
      return !prefix.empty() && line.starts_with("keep " + prefix);
    });
  }
  return lost;
}

std::vector<std::string> lost_refusals(const Schema& before, const Schema& now) {
  const auto references_of = [](const Schema& schema, bool cascades) {
    std::vector<std::string> lines;
    for (const RecordSchema& record : schema.records) {
      for (const IndexSchema& index : record.indexes) {
        if (index.is_in_effect() && index.reference() && index.reference()->cascades == cascades) {
          lines.push_back(absl::StrCat(heading_of(record.collection), "on_delete refuse ",
                                       record.prefix, " ", pointer_to(index.field)));
        }
      }
    }
    std::ranges::sort(lines);
    return lines;
  };
  std::vector<std::string> lost;
  std::ranges::set_intersection(references_of(before, false), references_of(now, true),
                                std::back_inserter(lost));
  return lost;
}

std::vector<std::string> prefixes_with_children(std::span<const std::string> rules) {
  constexpr std::string_view heading = "children ";
  std::vector<std::string> prefixes;
  for (std::string_view line : rules) {
    if (line.starts_with(heading)) {
      line.remove_prefix(heading.size());
      prefixes.emplace_back(line.substr(0, line.find(' ')));
    }
  }
  return prefixes;
}

bool lists_children_of(std::span<const std::string> rules, const RecordSchema& record) {
  const std::string start = heading_of(record.collection) + "children " + record.prefix + ' ';
  return std::ranges::any_of(rules,
                             [&](const std::string& line) { return line.starts_with(start); });
}

}  // namespace saekin::storage
