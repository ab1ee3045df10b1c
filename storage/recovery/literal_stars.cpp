#include "storage/recovery/literal_stars.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "storage/base/unicode.h"
#include "storage/schema/extraction.h"
#include "storage/schema/index_keys.h"
#include "storage/schema/rule_comparison.h"

namespace saekin::storage {
namespace {

constexpr size_t keys_named_max = 1000;

bool has_literal_star(const Schema& catalog, const std::string& lookup) {
  for (const RecordSchema& record : catalog.records) {
    for (const IndexSchema& index : record.indexes) {
      if (index.lookup == lookup) {
        return index.literal_star;
      }
    }
  }
  return false;
}

bool was_read_literally(const Rule& rule, const Verification& verification) {
  if (rule.index == nullptr || rule.space->name || !rule.index->is_plain_index() ||
      std::ranges::count(rule.index->field, every_element) == 0) {
    return false;
  }
  // A rule that is new, or is stricter than before, has no old reading to keep.
  const Schema alone{.records = {{.prefix = rule.record->prefix, .indexes = {*rule.index}}}};
  return std::ranges::includes(verification.rules, describe_rules(alone)) &&
         (!verification.catalog || has_literal_star(*verification.catalog, rule.name));
}

// Returns a description of each record that breaks the index.
std::vector<std::string> find_violations(Engine& engine, const Rule& rule) {
  std::vector<std::string> violations;
  std::map<std::string, std::string> owners;
  const auto check = [&](const Item& item) {
    const Key key = engine.rules.route(item.collection(), item.key());
    if (item.is_tombstone() || key.kind != KeyKind::record || key.rule != rule.record_rule) {
      return;
    }
    const std::string value = item.value();
    const Extraction extraction = extract_index_keys(value, {rule.index, 1});
    if (extraction.cause != nullptr) {
      violations.push_back(quote(key.bytes) + " (" + std::string(extraction.cause->words) + ")");
    } else if (rule.index->unique) {
      for (const std::string_view index_key :
           EncodedKeys{extraction.encoded_keys, value}.of_index(0)) {
        if (const auto [owner, is_new] = owners.emplace(index_key, key.bytes); !is_new) {
          violations.push_back(quote(key.bytes) + " (the same value as " + quote(owner->second) +
                               ")");
        }
      }
    }
  };
  for (Cursor cursor; engine.shards.walk(cursor, check);) {
  }
  return violations;
}

}  // namespace

void keep_literal_stars_where_needed(Engine& engine, const Verification& verification,
                                     const Reporter& reporter) {
  for (size_t number = 0; number < engine.rules.all().size(); ++number) {
    const Rule& rule = engine.rules.all()[number];
    if (!was_read_literally(rule, verification)) {
      continue;
    }
    std::vector<std::string> violations = find_violations(engine, rule);
    if (!violations.empty()) {
      engine.rules.read_star_literally(static_cast<RuleNumber>(number));
      violations.resize(std::min(violations.size(), keys_named_max));
      reporter.warn(absl::StrCat("rule ", quote(rule.name),
                                 ": * is not applied to arrays, because stored records would break "
                                 "the rule. Mend these, and restart to enforce it: ",
                                 absl::StrJoin(violations, ", ")));
    }
  }
}

}  // namespace saekin::storage
