#include "storage/engine/cascade.h"

#include <algorithm>
#include <span>
#include <string>

#include "storage/base/causes.h"
#include "storage/schema/index_keys.h"
#include "storage/schema/staging.h"

namespace saekin::storage {
namespace {

bool is_referable(const Plan& plan, size_t change) {
  const Target& target = plan.targets[change];
  return target.key.kind == KeyKind::record && target.document() != nullptr &&
         !plan.engine.rules[target.key.rule].references_to_it.empty();
}

bool removes_referable_record(const Plan& plan, size_t change) {
  return !plan.batch[change].leaves_document() && is_referable(plan, change);
}

// A proposed reference removes nothing, so it is checked like one that refuses.
bool cascades(const Rule& reference) {
  return reference.is_in_effect() && reference.index->reference()->cascades;
}

bool stages_removal(const Change& change) {
  return !change.contents.xattrs.empty() &&
         staged_change_in(staging_note_in(change.contents.index_keys)) == StagedChange::remove;
}

}  // namespace

bool Cascade::needs_all_locks(const Plan& plan) {
  for (size_t change = 0; change < plan.batch.size(); ++change) {
    const Change& planned = plan.batch[change];
    if ((!planned.leaves_document() || stages_removal(planned)) && is_referable(plan, change)) {
      return true;
    }
  }
  return false;
}

// The plan grows during the loop, so that each removal cascades in turn. One record's own children
// are exempt from the limit, because a record must always be removable with them.
Refusal Cascade::add_removals() {
  size_t exempt_removals = 0;
  Key last_cascading;  // This is one of the keys that the request names.
  for (size_t change = 0; change < plan_.batch.size(); ++change) {
    const Key key = plan_.targets[change].key;  // Adding to the plan moves its targets.
    const size_t size_before = plan_.batch.size();
    if (loses_children(change)) {
      remove_children(key);
      if (change < requested_changes_) {
        exempt_removals = std::max(exempt_removals, plan_.batch.size() - size_before);
      }
    }
    if (removes_referable_record(plan_, change)) {
      remove_referrers(key);
    }
    if (change < requested_changes_ && plan_.batch.size() != size_before) {
      last_cascading = key;
    }
    if (added_removals() - exempt_removals > cascaded_keys_max) {
      plan_.blame(last_cascading.bytes);
      return {&causes::cascade_too_large, &plan_.engine.tallies[last_cascading.rule]};
    }
  }
  return {};
}

Refusal Cascade::check_removals(const Permit& permit) const {
  const auto is_allowed = [&](const Target& target) { return permit.allows(target.key); };
  const bool are_allowed =
      std::ranges::all_of(std::span(plan_.targets).subspan(requested_changes_), is_allowed);
  return {are_allowed ? nullptr : &causes::cascade_denied};
}

Refusal Cascade::check_references() {
  for (size_t change = 0; change < plan_.batch.size(); ++change) {
    const Key& key = plan_.targets[change].key;
    Refusal refusal;
    if (removes_referable_record(plan_, change)) {
      refusal = check_that_nothing_refers_to(key);
    } else if (key.kind == KeyKind::record && plan_.batch[change].writes_value()) {
      refusal = check_targets_of(key, plan_.batch[change].contents.index_keys);
    }
    if (refusal) {
      return refusal;
    }
  }
  return {};
}

bool Cascade::loses_children(size_t change) const {
  const Target& record = plan_.targets[change];
  if (record.key.kind != KeyKind::record || !plan_.engine.rules[record.key.rule].lists_children()) {
    return false;
  }
  if (record.document() == nullptr) {
    return plan_.engine.may_have_orphans;
  }
  return !plan_.batch[change].leaves_document() || record.stored->expiry <= plan_.now;
}

void Cascade::remove_children(const Key& record) {
  const RuleTable& rules = plan_.engine.rules;
  const SortedLists& lists = *plan_.engine.rule_data[rules[record.rule].children_rule()].lists;
  Shard& shard = plan_.engine.shards.shard_of(record);
  std::string name;

  lists.scan(rules.parts_of(record).id, {}, [&](std::string_view suffix, UnixTime /*expiry*/) {
    name.assign(record.bytes).append(child_separator).append(suffix);
    const Key child = rules.route(record.collection, plan_.scratch.copy(name));
    if (!plan_.find(child, requested_changes_)) {
      plan_.add(Change::removal_of(child), {child, &shard, shard.table().find(child)});
    }
    return true;
  });
}

// Visits the unexpired records that refer to this one and that the plan has not changed so far,
// until `visit` returns false. The key that it passes is valid only during the call.
void Cascade::for_each_referrer(RuleNumber reference, const Key& record, auto visit) {
  const RuleTable& rules = plan_.engine.rules;
  const SortedLists& lists = *plan_.engine.rule_data[reference].lists;
  std::string name;
  lists.scan(rules.parts_of(record).id, {}, [&](std::string_view id, UnixTime expiry) {
    name.assign(rules[reference].record->prefix).append(id);
    const Key referrer = rules.record_key(reference, name);
    return expiry <= plan_.now || is_changed(referrer) || visit(referrer);
  });
}

void Cascade::remove_referrers(const Key& record) {
  const RuleTable& rules = plan_.engine.rules;
  for (const RuleNumber reference : rules[record.rule].references_to_it) {
    if (!cascades(rules[reference])) {
      continue;
    }
    for_each_referrer(reference, record, [&](Key referrer) {
      referrer.bytes = plan_.scratch.copy(referrer.bytes);
      plan_.add(Change::removal_of(referrer), plan_.target_of(referrer));
      removed_referrers_.emplace(referrer.collection, referrer.bytes);
      return removed_referrers_.size() <= cascaded_keys_max;
    });
  }
}

// A referrer that the request rewrites is judged by its new value, in check_targets_of().
Refusal Cascade::check_that_nothing_refers_to(const Key& record) {
  const RuleTable& rules = plan_.engine.rules;
  Refusal refusal;
  for (const RuleNumber reference : rules[record.rule].references_to_it) {
    if (refusal || cascades(rules[reference])) {
      continue;
    }
    for_each_referrer(reference, record, [&](const Key& referrer) {
      refusal = plan_.judge(reference, &causes::still_referred_to, record.bytes, referrer.bytes);
      return false;
    });
  }
  return refusal;
}

Refusal Cascade::check_targets_of(const Key& record, std::string_view index_keys) {
  const RuleTable& rules = plan_.engine.rules;
  Refusal refusal;
  for_each_target(rules, record.rule, index_keys, [&](RuleNumber reference, const Key& target) {
    const bool is_record =
        target.kind == KeyKind::record && target.rule == rules[reference].target_rule;
    if (!refusal && !(is_record && exists_afterwards(target))) {
      refusal = plan_.judge(reference, &causes::missing_target, record.bytes, target.bytes);
    }
  });
  return refusal;
}

bool Cascade::is_changed(const Key& record) const {
  return plan_.find(record, requested_changes_) || is_removed_referrer(record);
}

// A record to which others can refer never expires.
bool Cascade::exists_afterwards(const Key& record) const {
  if (const std::optional<size_t> change = plan_.find(record, requested_changes_)) {
    return plan_.batch[*change].leaves_document();
  }
  return !is_removed_referrer(record) && plan_.stored_document(record) != nullptr;
}

}  // namespace saekin::storage
