#include "storage/recovery/orphans.h"

#include <algorithm>
#include <utility>

#include "storage/base/unicode.h"
#include "storage/engine/reads.h"
#include "storage/engine/removal.h"
#include "storage/schema/record_key.h"
#include "storage/schema/rule_comparison.h"

namespace saekin::storage {

namespace {

// Returns the key of the item's record, if the old rules listed the item as a child.
std::optional<std::string_view> record_of(const Item& item, const RuleTable& rules,
                                          std::span<const std::string> old_rules,
                                          std::span<const std::string> old_prefixes) {
  if (item.collection() != default_collection) {
    const Key key = rules.route(item.collection(), item.key());
    const bool was_listed =
        key.kind == KeyKind::child && lists_children_of(old_rules, *rules[key.rule].record);
    return was_listed ? std::optional(rules.parts_of(key).record) : std::nullopt;
  }
  for (const std::string& prefix : old_prefixes) {
    if (item.key().starts_with(prefix)) {
      const RecordKey parts(item.key(), prefix.size());
      const bool is_claimed = !prefix.empty() || (is_digit_id(parts.id) && is_utf8(item.key()));
      if (is_claimed && !parts.suffix.empty()) {
        return parts.record;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<KeyName> find_orphans(Engine& engine, std::span<const std::string> old_rules) {
  struct Child {
    KeyName key;
    KeyName record_key;
  };
  const std::vector<std::string> prefixes = prefixes_with_children(old_rules);
  std::vector<Child> children;
  const auto note_if_child = [&](const Item& item) {
    const auto record = record_of(item, engine.rules, old_rules, prefixes);
    if (record && !item.is_tombstone()) {
      children.push_back({item.name(), {item.collection(), std::string(*record)}});
    }
  };

  std::vector<KeyName> orphans;
  Cursor cursor;
  bool has_more = !prefixes.empty() || !engine.rules.collections().empty();
  for (; has_more; children.clear()) {
    has_more = engine.shards.walk(cursor, note_if_child);
    for (Child& child : children) {
      if (!get_item(engine, engine.rules.route(child.record_key), /*counts_as_read=*/false)) {
        orphans.push_back(std::move(child.key));
      }
    }
  }
  return orphans;
}

bool remove_orphans(Engine& engine, std::span<const KeyName> keys, Origin origin) {
  return std::ranges::all_of(keys, [&](const KeyName& key) {
    const Key child = engine.rules.route(key);
    // On a follower, the record and the child may have been written again since the load.
    const bool has_record =
        origin == Origin::live && get_item(engine, child, /*counts_as_read=*/false);
    return has_record || remove_stored(engine, child, origin).outcome != Outcome::disk_full;
  });
}

}  // namespace saekin::storage
