#include "storage/schema/index_keys.h"

#include <absl/strings/str_split.h>

#include <cstring>
#include <vector>

#include "storage/schema/field_text.h"

namespace saekin::storage {
namespace {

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
    for (const std::string_view id : EncodedKeys{encoded}.of_index(index)) {
      name.assign(rules[rules[reference].target_rule].record->prefix).append(id);
      visit(reference, rules.route_beside(rules[reference].target_rule, name));
    }
  }
}

std::string index_key_of(const RuleTable& rules, const Key& lookup) {
  const IndexSchema& index = *rules[lookup.rule].index;
  const std::string_view text = rules.after_prefix(lookup);
  return index.parts.empty() ? normalise_text(text, index).value_or("")
                             : compound_key_in(std::string(text), index);
}

}  // namespace saekin::storage
