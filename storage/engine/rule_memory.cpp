#include "storage/engine/rule_memory.h"

#include <algorithm>

#include "storage/schema/transition.h"

namespace saekin::storage {
namespace {

constexpr size_t percent_left_to_clients = 2;
// One write to a record reserves a few blocks for each of its indexes.
constexpr size_t blocks_left_to_clients = 32;

bool is_proposed(const Engine& engine, size_t rule) {
  return rule < engine.rules.all().size() &&
         engine.rules.all()[rule].state() == IndexState::proposed;
}

}  // namespace

bool make_room_for_indexes(Engine& engine, const RuleTable& next) {
  size_t blocks = 0;
  for (size_t number = 0; number < next.all().size(); ++number) {
    const Rule& rule = next.all()[number];
    const bool has_table = rule.kind == KeyKind::unique_lookup || rule.kind == KeyKind::total;
    const bool exists = number < engine.rule_data.size() && engine.rule_data[number].unique;
    blocks += has_table && rule.state() != IndexState::vacant && !exists ? 1 : 0;
  }
  Reservation reservation(engine.shards.pool());
  return reservation.reserve(blocks) ||
         (engine.shards.reclaimer().make_room(nullptr, reservation, {}) && reservation.gather());
}

// Without eviction, the cache items take their blocks for good, and each shard has a spare one.
bool must_stop_building(Engine& engine) {
  const auto is_nearly_full = [](size_t used, size_t limit) {
    return used * 100 > limit * (100 - percent_left_to_clients);
  };
  const KeptQuota& quota = engine.shards.quota();
  const BlockPool& pool = engine.shards.pool();
  const size_t spare_blocks = engine.shards.all().size() + blocks_left_to_clients;
  const bool is_short =
      is_nearly_full(quota.used_bytes(), quota.limit_bytes()) ||
      (!engine.evicts && is_nearly_full(pool.blocks_in_use() + spare_blocks, pool.block_limit()));
  return is_short && has_state(engine.rules.schema(), IndexState::proposed);
}

size_t bytes_of_proposed_indexes(const Engine& engine) {
  size_t bytes = 0;
  for (size_t rule = 0; rule < engine.rules.all().size(); ++rule) {
    bytes += is_proposed(engine, rule) ? engine.tallies[rule].bytes() : 0;
  }
  return bytes;
}

std::optional<RuleNumber> find_outgrown_quota(const Engine& engine, const RuleTable& next) {
  const auto is_new = [&](RuleNumber rule) { return is_proposed(engine, rule); };
  for (const Rule& record : next.all()) {
    if (record.quota_bytes == 0 || std::ranges::none_of(record.dependent_rules, is_new)) {
      continue;
    }
    uint64_t bytes = engine.tallies[record.record_rule].bytes();
    for (const RuleNumber dependent : record.dependent_rules) {
      bytes += next[dependent].is_in_effect() ? engine.tallies[dependent].bytes() : 0;
    }
    if (bytes > record.quota_bytes) {
      return record.record_rule;
    }
  }
  return std::nullopt;
}

}  // namespace saekin::storage
