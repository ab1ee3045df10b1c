#include "storage/engine/tallies.h"

namespace saekin::storage {
namespace {

// A counter that does not change is left alone, because all the threads share its cache line.
void add_to_count(std::atomic<uint64_t>& count, uint64_t difference) {
  if (difference != 0) {
    count.fetch_add(difference, std::memory_order_relaxed);
  }
}

// A child counts against the quota of its record.
std::optional<RuleNumber> rule_with_quota(const RuleTable& rules, const Key& key) {
  if (!key.is_declared()) {
    return std::nullopt;
  }
  const RuleNumber rule =
      rules[key.rule].record != nullptr ? rules[key.rule].record_rule : key.rule;
  return rules[rule].quota_bytes != 0 ? std::optional(rule) : std::nullopt;
}

// A record also holds its keys of indexes that are being built or removed. Those must make no write
// fail, so the quota is not enforced meanwhile.
bool is_over_quota(const Engine& engine, RuleNumber rule, size_t growth) {
  uint64_t bytes = engine.tallies[rule].bytes() + growth;
  for (const RuleNumber dependent : engine.rules[rule].dependent_rules) {
    if (!engine.tallies[dependent].is_in_effect) {
      return false;
    }
    bytes += engine.tallies[dependent].bytes();
  }
  return bytes > engine.rules[rule].quota_bytes;
}

}  // namespace

[[gnu::noinline]] void tally_declared_change(const Plan& plan, const Change& change,
                                             const Target& target) noexcept {
  RuleTally& tally = plan.engine.tallies[target.key.rule];
  add_to_count(tally.item_bytes, static_cast<uint64_t>(kept_growth_of(change, target)));
  if (target.key.is_tallied() && plan.is_indexed()) {
    const uint64_t before = target.document() != nullptr ? 1 : 0;
    add_to_count(tally.entries, (change.leaves_document() ? 1 : 0) - before);
  }
  if (plan.origin != Origin::reindex && target.key.kind != KeyKind::batch) {
    target.shard->count_declared_change();
  }
}

[[gnu::noinline]] void tally_in_collection(const Engine& engine, CollectionId collection,
                                           ShardSize before, ShardSize after) noexcept {
  if (before.bytes == after.bytes) {
    return;
  }
  if (const Collection* const found = engine.collections->find(collection)) {
    add_to_count(found->tally->items, after.items - before.items);
    add_to_count(found->tally->bytes, after.bytes - before.bytes);
  }
}

void carry_tallies_over(const Collections& from, const Collections& to) noexcept {
  for (const Collection& collection : to.all()) {
    if (const Collection* const before = from.find(collection.id)) {
      collection.tally->items = before->tally->items.load();
      collection.tally->bytes = before->tally->bytes.load();
    }
  }
}

std::optional<RuleNumber> find_exceeded_quota(const Plan& plan) {
  const RuleTable& rules = plan.engine.rules;
  for (size_t first = 0; first < plan.batch.size(); ++first) {
    const std::optional<RuleNumber> rule = rule_with_quota(rules, plan.targets[first].key);
    if (!rule || !plan.batch[first].writes_value()) {
      continue;
    }
    ptrdiff_t growth = 0;
    for (size_t index = 0; index < plan.batch.size(); ++index) {
      if (rule_with_quota(rules, plan.targets[index].key) == rule) {
        growth += kept_growth_of(plan.batch[index], plan.targets[index]);
      }
    }
    if (growth > 0 && is_over_quota(plan.engine, *rule, static_cast<size_t>(growth))) {
      return rule;
    }
  }
  return std::nullopt;
}

}  // namespace saekin::storage
