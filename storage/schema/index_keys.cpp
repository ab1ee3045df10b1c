#include "storage/schema/index_keys.h"

#include <absl/strings/str_split.h>

#include <cstring>
#include <vector>

#include "storage/base/causes.h"
#include "storage/json/parser.h"
#include "storage/json/unreadable.h"
#include "storage/schema/field_text.h"
#include "storage/schema/key_finder.h"

namespace saekin::storage {
namespace {

const Cause& cause_of(simdjson::error_code error) {
  if (error == simdjson::NUMBER_ERROR) {
    return causes::unreadable_number;
  }
  if (error == simdjson::STRING_ERROR) {
    return causes::unreadable_string;
  }
  return error == simdjson::DEPTH_ERROR ? causes::too_deep : causes::not_an_object;
}

Extraction extract_with(simdjson::dom::parser& parser, std::string_view text,
                        std::span<const IndexSchema> indexes) {
  simdjson::dom::element document;
  simdjson::error_code error = json::parse(parser, text).get(document);
  if (error != simdjson::SUCCESS) {
    // A value that simdjson cannot read matters only if it is indexed.
    error = json::parse(parser, json::with_placeholders(text)).get(document);
  }
  if (error != simdjson::SUCCESS || !document.is_object()) {
    return {.cause = &cause_of(error)};
  }
  constexpr size_t usual_bytes_max = 120;  // One allocation is then enough for most records.
  Extraction extraction;
  extraction.encoded_keys.reserve(indexes.empty() ? 0 : usual_bytes_max);
  for (size_t index = 0; index < indexes.size(); ++index) {
    if (!indexes[index].takes_entries()) {
      continue;
    }
    KeyFinder finder(indexes[index], document);
    if (const Cause* const cause = finder.find()) {
      if (indexes[index].is_in_effect()) {
        return {.cause = cause, .index_at_fault = index};
      }
      extraction.proposed_cause = cause;
      extraction.proposed_index = index;
      continue;
    }
    if (const Field* const field = finder.field_that_met_array()) {
      extraction.fields_that_met_arrays.emplace_back(index, field);
    }
    for (const std::string& key : finder.keys()) {
      append_index_key(index, key, extraction.encoded_keys);
    }
  }
  return extraction;
}

std::string compound_key_in(const std::string& text, const IndexSchema& index) {
  std::vector<std::string> parts = absl::StrSplit(text, std::string(child_separator));
  for (std::string& part : parts) {
    part = normalise_text(percent_decode(part).value_or(""), index).value_or("");
  }
  return compound_key(parts);
}

}  // namespace

ViewKey ViewKey::decode(std::string_view key) {
  const size_t list_bytes = static_cast<uint8_t>(key.front());
  return {key.substr(1, list_bytes), key.substr(1 + list_bytes)};
}

std::string ViewKey::encode() const {
  return std::string(1, static_cast<char>(list.size())).append(list).append(order);
}

TotalKey TotalKey::decode(std::string_view key) {
  TotalKey decoded{key.substr(sizeof amount), 0};
  std::memcpy(&decoded.amount, key.data(), sizeof amount);
  return decoded;
}

std::string TotalKey::encode() const {
  return std::string(reinterpret_cast<const char*>(&amount), sizeof amount).append(group);
}

void for_each_target(const RuleTable& rules, RuleNumber record_rule, std::string_view encoded,
                     absl::FunctionRef<void(RuleNumber, const Key&)> visit) {
  const Rule& record = rules[record_rule];
  std::string name;
  for (size_t index = 0; record.has_references && index < record.record->indexes.size(); ++index) {
    const IndexSchema& schema = record.record->indexes[index];
    if (schema.reference() == nullptr || !schema.takes_entries()) {
      continue;
    }
    const RuleNumber reference = record.index_rule(index);
    for (const std::string_view id : index_keys_in(encoded, index)) {
      name.assign(rules[rules[reference].target_rule].record->prefix).append(id);
      visit(reference, rules.route_beside(rules[reference].target_rule, name));
    }
  }
}

void append_index_key(size_t index, std::string_view key, std::string& encoded) {
  encoded += static_cast<char>(index);
  encoded += static_cast<char>(key.size());
  encoded += key;
}

[[gnu::flatten]] IndexKeyList index_keys_in(std::string_view encoded, size_t index) {
  IndexKeyList keys;
  while (!encoded.empty()) {
    const size_t length = static_cast<uint8_t>(encoded[1]);
    if (static_cast<uint8_t>(encoded[0]) == index) {
      keys.push_back(encoded.substr(2, length));
    }
    encoded.remove_prefix(2 + length);
  }
  return keys;
}

std::string index_key_of(const RuleTable& rules, const Key& lookup) {
  const IndexSchema& index = *rules[lookup.rule].index;
  const std::string_view text = rules.after_prefix(lookup);
  return index.parts.empty() ? normalise_text(text, index).value_or("")
                             : compound_key_in(std::string(text), index);
}

[[gnu::noinline]] Extraction extract_index_keys(std::string_view text,
                                                std::span<const IndexSchema> indexes) {
  return json::with_parser(text.size(), [&](simdjson::dom::parser& parser) {
    return extract_with(parser, text, indexes);
  });
}

}  // namespace saekin::storage
