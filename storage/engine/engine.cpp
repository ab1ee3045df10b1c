#include "storage/engine/engine.h"

#include <algorithm>
#include <cassert>

#include "storage/engine/removal.h"

namespace saekin::storage {
namespace {

static_assert(memory_bytes_max == Table::memory_bytes_max);

ShardSet::Config shards_config(const StoreConfig& config, Engine& engine) {
  const auto remove = [&engine](std::vector<KeyName>& keys) { remove_expired(engine, keys); };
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

}  // namespace

Engine::Engine(const StoreConfig& config)
    : item_bytes_max(config.item_bytes_max),
      memory_bytes_ceiling(std::max(config.memory_bytes, config.memory_bytes_ceiling)),
      evicts(config.evict),
      reporter(config.reporter),
      clock(config.start_time),
      rules(config.rules, config.hash_seed),
      shards(shards_config(config, *this), clock),
      has_warned_of_array(rules.all().size()),
      holds(rules, shards.pool(), shards.quota()),
      declared_collections(config.collections),
      collections(std::make_shared<Collections>(config.next_collection_id)),
      memory_bytes(config.memory_bytes) {
  for (CollectionName& name : rules.collections()) {
    declared_collections.push_back({std::move(name)});
  }
  for (const Rule& rule : rules.all()) {
    tallies.emplace_back(rule.full_name());
    RuleData& data = rule_data.emplace_back();
    if (rule.kind == KeyKind::unique_lookup || rule.kind == KeyKind::total) {
      data.unique = std::make_unique<UniqueIndex>(shards.add_index_shard(), config.hash_seed);
    }
    if (has_lists(rule)) {
      const bool has_expiries =
          rule.kind == KeyKind::child_list || !rules[rule.record_rule].forbids_expiry;
      data.lists = std::make_unique<SortedLists>(shards.pool(), shards.quota(), has_expiries);
    }
  }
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
