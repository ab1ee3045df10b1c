#include "storage/engine/engine.h"

#include <algorithm>
#include <cassert>

namespace saekin::storage {
namespace {

static_assert(memory_bytes_max <= Table::memory_bytes_max);

ShardSet::Config shards_config(const StoreConfig& config, Engine& engine,
                               Engine::RemoveExpired remove_expired) {
  const auto remove = [&engine, remove_expired](std::vector<KeyName>& keys) {
    remove_expired(engine, keys);
  };
  return {.memory_bytes = config.memory_bytes,
          .memory_bytes_ceiling = engine.memory_bytes_ceiling,
          .hash_seed = config.hash_seed,
          .reclaiming = {.evict = config.evict,
                         .threads = config.threads,
                         .on_first_eviction = config.on_first_eviction,
                         .remove_expired = remove}};
}

bool has_lists(const Rule& rule) {
  if (rule.kind == KeyKind::total) {
    return rule.has_ranking();
  }
  return rule.kind == KeyKind::child_list || (rule.index != nullptr && !rule.index->unique);
}

void make_index(Engine& engine, const Rule& rule, RuleData& data) {
  ShardSet& shards = engine.shards;
  if ((rule.kind == KeyKind::unique_lookup || rule.kind == KeyKind::total) && !data.unique) {
    data.unique = std::make_unique<UniqueIndex>(shards.add_index_shard(), engine.hash_seed);
  }
  if (has_lists(rule) && !data.lists) {
    const bool has_expiries = rule.kind == KeyKind::child_list || rule.index->needs_expiries ||
                              !engine.rules[rule.record_rule].forbids_expiry;
    data.lists = std::make_unique<SortedLists>(shards.pool(), shards.quota(), has_expiries);
  }
}

void free_rule(Engine& engine, size_t number) {
  RuleData& data = engine.rule_data[number];
  if (data.unique) {
    engine.shards.remove_index_shard(data.unique->shard());
  }
  if (data.lists) {
    data.lists->release_memory();
  }
  data = {};
  std::destroy_at(&engine.tallies[number]);
  std::construct_at(&engine.tallies[number]);
}

}  // namespace

Engine::Engine(const StoreConfig& config, RemoveExpired remove_expired)
    : item_bytes_max(config.item_bytes_max),
      memory_bytes_ceiling(std::max(config.memory_bytes, config.memory_bytes_ceiling)),
      evicts(config.evict),
      threads(config.threads),
      hash_seed(config.hash_seed),
      reporter(config.reporter),
      clock(config.start_time),
      rules({}, hash_seed),
      shards(shards_config(config, *this, remove_expired), clock),
      holds(rules, shards.pool(), shards.quota()),
      configured_collections(config.collections),
      collections(std::make_shared<Collections>(config.next_collection_id)),
      memory_bytes(config.memory_bytes) {
  reset_rules(config.rules);
}

void Engine::install(RuleTable next) {
  const std::lock_guard lock(control_mutex);
  next.bind(*collections);
  rules = std::move(next);
  declared_collections = configured_collections;
  for (CollectionName& name : rules.collections()) {
    declared_collections.push_back({std::move(name)});
  }

  rule_data.resize(rules.all().size());
  tallies.resize(rules.all().size());
  for (size_t number = 0; number < rules.all().size(); ++number) {
    const Rule& rule = rules.all()[number];
    if (rule.state() == IndexState::vacant) {
      free_rule(*this, number);
      continue;
    }
    make_index(*this, rule, rule_data[number]);
    tallies[number].name = rule.full_name();
    tallies[number].is_in_effect = rule.is_in_effect();
    tallies[number].quota_bytes = rule.quota_bytes;
  }
  if (sync_dependencies) {
    sync_dependencies->note_new_rules();
  }
}

void Engine::reset_rules(Schema schema) {
  for (size_t number = 0; number < rule_data.size(); ++number) {
    free_rule(*this, number);
  }
  install(RuleTable(std::move(schema), hash_seed));
}

void Engine::attach(Journal& attached, bool tracks_every_change) {
  sync_dependencies.emplace(rules, tracks_every_change || attached.policy() == SyncPolicy::always);
  journal = &attached;
}

void Engine::set_memory_bytes(size_t bytes) {
  assert(bytes <= memory_bytes_ceiling);
  const std::lock_guard lock(control_mutex);
  shards.set_memory_bytes(bytes);
  memory_bytes = bytes;
}

}  // namespace saekin::storage
