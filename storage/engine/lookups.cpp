#include "storage/engine/lookups.h"

#include <mutex>
#include <vector>

#include "storage/base/causes.h"
#include "storage/engine/pages.h"
#include "storage/schema/hand_written.h"
#include "storage/schema/index_keys.h"

namespace saekin::storage {
namespace {

bool is_being_built(const Rule& rule) {
  return rule.state() == IndexState::adopted;
}

// Reads any lookup but a follow.
LockedItem read_from_index(const IndexReader& reader, const Key& key) {
  const RuleTable& rules = reader.engine().rules;
  if (key.kind == KeyKind::unique_lookup) {
    return reader.entry(key.rule, index_key_of(rules, key));
  }
  if (key.kind == KeyKind::total) {
    return read_total(reader, key);
  }
  const std::optional<PageQuery> query = page_query_of(rules, key);
  if (!query) {
    return {};
  }
  if (key.kind == KeyKind::page && !reader.may_read(*query)) {
    return LockedItem(causes::key_denied);
  }
  return is_being_built(rules[query->rule]) ? LockedItem(causes::index_being_built)
                                            : read_page(reader, *query);
}

// A shard cannot be locked after an index. So this reads the entry, unlocks the index, locks the
// record's shard, and then checks that the entry still names the same record.
LockedItem follow(const IndexReader& reader, const Key& key) {
  Engine& engine = reader.engine();
  UniqueIndex& index = *engine.rule_data[key.rule].unique;
  const std::string index_key = index_key_of(engine.rules, key);
  std::optional<std::string> id = owner_of(engine, key.rule, index_key);
  while (id) {
    const std::string name = engine.rules[key.rule].record->prefix + *id;
    const Key record_key = engine.rules.record_key(key.rule, name);
    if (!reader.may_read(record_key)) {
      return LockedItem(causes::record_denied);
    }
    Shard& shard = engine.shards.shard_of(record_key);
    std::unique_lock lock(shard.mutex());
    const UnixTime now = engine.clock.now();
    Item* const record = shard.find(record_key, now);

    const std::lock_guard index_lock(index.mutex());
    const Item* const entry = index.find(index_key, now);
    if (record != nullptr && entry != nullptr && entry->short_value() == *id) {
      shard.note_read(*record, now);
      return {std::move(lock), record};
    }
    id = entry != nullptr ? std::optional(entry->value()) : std::nullopt;
  }
  return {};
}

bool list_contains_all(Engine& engine, const Key& key, std::string_view value) {
  const std::string list = page_query_of(engine.rules, key).value().list;
  const std::vector<std::string> names = names_in_lookup(
      value, key.kind == KeyKind::child_list ? child_prefix_of(engine.rules[key.rule], list)
                                             : engine.rules[key.rule].record->prefix);
  SortedLists& lists = *engine.rule_data[key.rule].lists;
  const std::lock_guard lock(lists.mutex());
  return lists.contains_all(list, names);
}

}  // namespace

[[gnu::noinline]] LockedItem read_lookup(Engine& engine, const Key& key, const Permit* permit) {
  if (is_being_built(engine.rules[key.rule])) {
    return LockedItem(causes::index_being_built);
  }
  const IndexReader reader(engine, permit);
  return key.kind == KeyKind::follow ? follow(reader, key) : read_from_index(reader, key);
}

LockedItem read_planned_lookup(const IndexReader& reader, const Key& key) {
  if (key.kind != KeyKind::follow) {
    return read_from_index(reader, key);
  }
  const RuleTable& rules = reader.engine().rules;
  const LockedItem entry = reader.entry(key.rule, index_key_of(rules, key));
  if (!entry) {
    return {};
  }
  const std::string name = rules[key.rule].record->prefix + entry->value();
  const Key record = rules.record_key(key.rule, name);
  return reader.may_read(record) ? reader.record(record) : LockedItem(causes::record_denied);
}

[[gnu::noinline]] Result write_lookup(Engine& engine, const Key& key, const Write& request) {
  const bool adds = request.mode == WriteMode::add;
  const bool is_unconditional = !request.cas && (adds || request.mode == WriteMode::set);
  if (key.kind != KeyKind::unique_lookup || !is_unconditional) {
    return refuse(causes::lookup_write);
  }
  const LockedItem entry = read_lookup(engine, key);
  if (entry && entry->short_value() == request.contents.value) {
    return {.outcome = Outcome::ok,
            .cas = entry->cas,
            .value_bytes = entry->value_bytes(),
            .expiry = entry->expiry};
  }
  return entry && adds ? Result{Outcome::exists} : refuse(causes::lookup_write);
}

Result remove_lookup(Engine& engine, const Key& key) {
  const bool is_absent = key.kind == KeyKind::unique_lookup && !read_lookup(engine, key);
  return is_absent ? Result{Outcome::not_found} : refuse(causes::lookup_write);
}

bool agrees_with_lookup(Engine& engine, const Key& key, std::string_view value) {
  if (key.kind == KeyKind::list_lookup || key.kind == KeyKind::child_list) {
    return list_contains_all(engine, key, value);
  }
  if (key.kind != KeyKind::unique_lookup && key.kind != KeyKind::follow) {
    return false;
  }
  const LockedItem item = read_lookup(engine, key);
  if (!item) {
    return false;
  }
  const std::string answer = item->value();
  const std::string& prefix = engine.rules[key.rule].record->prefix;
  return value == answer ||
         (key.holds_id() && names_in_lookup(value, prefix) == std::vector{answer});
}

std::optional<std::string> owner_of(Engine& engine, RuleNumber rule, std::string_view index_key) {
  const LockedItem entry = IndexReader(engine).entry(rule, index_key);
  return entry ? std::optional(entry->value()) : std::nullopt;
}

}  // namespace saekin::storage
