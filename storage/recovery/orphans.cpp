#include "storage/recovery/orphans.h"

#include <algorithm>
#include <utility>

#include "storage/base/unicode.h"
#include "storage/engine/reads.h"
#include "storage/engine/removal.h"
#include "storage/schema/record_key.h"
#include "storage/schema/rule_changes.h"

namespace saekin::storage {

std::vector<std::string> find_orphans(Engine& engine, std::span<const std::string> old_rules) {
  struct Child {
    std::string key;
    std::string record_key;
  };
  const std::vector<std::string> prefixes = prefixes_with_children(old_rules);
  std::vector<Child> children;
  const auto note_if_child = [&](const Item& item) {
    for (const std::string& prefix : prefixes) {
      if (item.key().starts_with(prefix)) {
        const RecordKey parts(item.key(), prefix.size());
        const bool is_claimed = !prefix.empty() || (is_digit_id(parts.id) && is_utf8(item.key()));
        if (is_claimed && !parts.suffix.empty()) {
          children.push_back({std::string(item.key()), std::string(parts.record)});
        }
      }
    }
  };

  std::vector<std::string> orphans;
  Cursor cursor;
  for (bool has_more = !prefixes.empty(); has_more; children.clear()) {
    has_more = engine.shards.walk(cursor, note_if_child);
    for (Child& child : children) {
      if (!get_item(engine, engine.rules.route(child.record_key), /*counts_as_read=*/false)) {
        orphans.push_back(std::move(child.key));
      }
    }
  }
  return orphans;
}

bool remove_orphans(Engine& engine, std::span<const std::string> keys, Origin origin) {
  return std::ranges::all_of(keys, [&](const std::string& key) {
    const Key child = engine.rules.route(key);
    // On a follower, the record and the child may have been written again since the load.
    const bool has_record =
        origin == Origin::live && get_item(engine, child, /*counts_as_read=*/false);
    return has_record || remove_stored(engine, child, origin).outcome != Outcome::disk_full;
  });
}

}  // namespace saekin::storage
