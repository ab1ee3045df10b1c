#include "storage/engine/hold_changes.h"

#include <algorithm>
#include <iterator>

#include "storage/base/causes.h"
#include "storage/engine/locked_slot.h"
#include "storage/schema/staging.h"

namespace saekin::storage {
namespace {

std::string_view note_of(const Item* item, Scratch& scratch) {
  const bool may_have_note = item != nullptr && item->has_xattrs();
  return may_have_note ? staging_note_in(scratch.copy_index_keys(*item)) : "";
}

}  // namespace

bool HoldChanges::are_needed(const Plan& plan) {
  const auto has_xattrs = [](const Change& change) { return !change.contents.xattrs.empty(); };
  return !plan.engine.holds.empty() || std::ranges::any_of(plan.batch, has_xattrs);
}

HoldChanges::HoldChanges(Plan& plan)
    : plan_(plan), holds_(plan.engine.holds), lock_(holds_.mutex()) {
  for (size_t index = 0; index < plan.batch.size(); ++index) {
    const Change& change = plan.batch[index];
    const auto& [key, shard, stored] = plan.targets[index];
    if (key.kind != KeyKind::record && key.kind != KeyKind::child) {
      continue;
    }
    const std::string_view old_note = note_of(plan.is_indexed() ? stored : nullptr, plan.scratch);
    const std::string_view new_note =
        change.kind == Change::Kind::touch ? old_note : staging_note_in(change.contents.index_keys);
    steps_.push_back({index, key, old_note, new_note});

    const std::vector<Holds::Hold> before = holds_.of(key, old_note);
    const std::vector<Holds::Hold> after = holds_.of(key, new_note);
    std::ranges::set_difference(after, before, std::back_inserter(added_));
    std::ranges::set_difference(before, after, std::back_inserter(removed_));
  }
}

[[gnu::noinline]] HoldChanges::~HoldChanges() = default;

Refusal HoldChanges::check() const {
  for (const Step& step : steps_) {
    if (const Refusal refusal = check_step(step)) {
      return refusal;
    }
  }
  return {};
}

[[gnu::noinline]] void HoldChanges::add_to(MemoryDemand& demand) const {
  demand.add_blocks(holds_.blocks_needed(added_.size()));
}

Refusal HoldChanges::check_step(const Step& step) const {
  const Key& key = step.key;
  const Change& change = plan_.batch[step.change];
  const Item* const old = plan_.targets[step.change].stored;
  const bool existed = old != nullptr && is_visible(plan_.engine, key, *old, plan_.now);
  const bool stages = !step.new_note.empty() && step.new_note != step.old_note;
  if (existed && !change.leaves_document()) {
    if (const Refusal refusal = check_removal(step)) {
      return refusal;
    }
  }

  if (key.kind == KeyKind::child) {
    const Cause* cause = stages ? check_staged_child(key) : nullptr;
    if (cause == nullptr && !existed && (stages || change.leaves_document())) {
      cause = check_room_for_child(key, stages);
    }
    return plan_.judge(key.rule, cause, key.bytes);
  }

  const bool unstages = !step.old_note.empty() && step.new_note.empty();
  const bool has_lifetime = change.leaves_document() && change.contents.expiry != never;
  if (has_lifetime && !unstages && plan_.origin == Origin::live && has_held_children(key)) {
    return plan_.judge(key.rule, &causes::document_held, key.bytes);
  }
  const EncodedKeys own_keys{change.contents.index_keys, change.contents.value};
  Refusal refusal = check_unique_keys(key, own_keys, /*are_staged=*/false);
  refusal = refusal ? refusal : check_targets(key, change.contents.index_keys);
  if (refusal || !stages) {
    return refusal;
  }
  if (staged_change_in(step.new_note) == StagedChange::remove) {
    return check_staged_removal(key);
  }
  const std::string staged_keys = staged_keys_in(step.new_note);
  refusal = check_unique_keys(key, {staged_keys}, /*are_staged=*/true);
  return refusal ? refusal : check_targets(key, staged_keys);
}

// An SDK fails to unstage a document that has gone. Only the document's own delete can be the
// unstaging of a removal, and that is the first change of its plan.
Refusal HoldChanges::check_removal(const Step& step) const {
  const StagedChange staged = staged_change_in(step.old_note);
  if (staged == StagedChange::replace || (staged == StagedChange::remove && step.change != 0)) {
    return plan_.judge(step.key.rule, &causes::document_held, step.key.bytes);
  }
  return step.key.kind == KeyKind::record ? check_nothing_holds(step.key) : Refusal();
}

// A staged value must be free now, even if the same transaction makes its owner give it up.
Refusal HoldChanges::check_unique_keys(const Key& record, EncodedKeys keys, bool are_staged) const {
  const Rule& rule = plan_.engine.rules[record.rule];
  const std::string_view id = plan_.engine.rules.parts_of(record).id;
  for (size_t index = 0; index < rule.record->indexes.size(); ++index) {
    if (!rule.record->indexes[index].unique || !rule.record->indexes[index].takes_entries()) {
      continue;
    }
    const RuleNumber number = rule.index_rule(index);
    for (const std::string_view index_key : keys.of_index(index)) {
      const Item* const entry =
          are_staged ? plan_.engine.rule_data[number].unique->find(index_key, plan_.now) : nullptr;
      const Cause* cause = nullptr;
      if (holds_.count_others(number, index_key, record) != 0) {
        cause = &causes::value_held;
      } else if (entry != nullptr && entry->short_value() != id) {
        cause = &causes::unique_key_taken;
      }
      if (const Refusal refusal = plan_.judge(number, cause, record.bytes)) {
        return refusal;
      }
    }
  }
  return {};
}

// The Cascade has already checked that the targets of a record's own value exist afterwards.
Refusal HoldChanges::check_targets(const Key& record, std::string_view index_keys) const {
  const RuleTable& rules = plan_.engine.rules;
  Refusal refusal;
  for_each_target(rules, record.rule, index_keys, [&](RuleNumber reference, const Key& target) {
    const bool is_record =
        target.kind == KeyKind::record && target.rule == rules[reference].target_rule;
    const std::optional<size_t> change = plan_.find(target, plan_.batch.size());
    const bool is_created = change && plan_.batch[*change].leaves_document() &&
                            plan_.targets[*change].document() == nullptr;
    if (!refusal && !is_created) {
      const Cause* const cause = is_record ? check_will_remain(target) : &causes::missing_target;
      refusal = plan_.judge(reference, cause, record.bytes);
    }
  });
  return refusal;
}

// A cascade is refused too, because later writes could make it fail.
Refusal HoldChanges::check_staged_removal(const Key& record) const {
  const RuleTable& rules = plan_.engine.rules;
  for (const RuleNumber reference : rules[record.rule].references_to_it) {
    const SortedLists& referrers = *plan_.engine.rule_data[reference].lists;
    const bool is_referred_to = referrers.has_more_than(0, rules.parts_of(record).id, plan_.now);
    const Cause* const cause = is_referred_to ? &causes::staged_removal_referred_to : nullptr;
    if (const Refusal refusal = plan_.judge(reference, cause, record.bytes)) {
      return refusal;
    }
  }
  return check_nothing_holds(record);
}

Refusal HoldChanges::check_nothing_holds(const Key& record) const {
  const RuleTable& rules = plan_.engine.rules;
  const auto judge_hold = [&](RuleNumber rule, bool is_held) {
    return plan_.judge(rule, is_held ? &causes::document_held : nullptr, record.bytes);
  };
  for (const RuleNumber reference : rules[record.rule].references_to_it) {
    const bool is_held = holds_.count_others(reference, rules.parts_of(record).id, record) != 0;
    if (const Refusal refusal = judge_hold(reference, is_held)) {
      return refusal;
    }
  }
  return judge_hold(record.rule, has_held_children(record));
}

const Cause* HoldChanges::check_staged_child(const Key& child) const {
  if (plan_.engine.rules.parts_of(child).suffix.size() > suffix_bytes_max) {
    return &causes::suffix_too_long;
  }
  const Key record = plan_.engine.rules.record_key_of(child);
  if (const Cause* const cause = check_will_remain(record)) {
    return cause;
  }
  return plan_.stored_document(record)->expiry != never ? &causes::staged_child_expires : nullptr;
}

// Every held child and every change of the plan is counted as a new child, which errs on the safe
// side.
const Cause* HoldChanges::check_room_for_child(const Key& child, bool is_staged) const {
  const std::string_view id = plan_.engine.rules.parts_of(child).id;
  const size_t held = holds_.count_others(child.rule, id, child, children_max);
  if (held == 0 && !is_staged) {
    return nullptr;  // IndexChanges has made the exact check.
  }
  const size_t coming = held + steps_.size();
  const SortedLists& children = *plan_.engine.rule_data[child.rule].lists;
  const bool is_full =
      coming > children_max || children.has_more_than(children_max - coming, id, plan_.now);
  return is_full ? &causes::too_many_children : nullptr;
}

const Cause* HoldChanges::check_will_remain(const Key& record) const {
  const Item* const item = plan_.stored_document(record);
  if (item == nullptr) {
    return &causes::staged_without_record;
  }
  const bool is_removed = staged_change_in(note_of(item, plan_.scratch)) == StagedChange::remove;
  return is_removed ? &causes::removal_staged : nullptr;
}

bool HoldChanges::has_held_children(const Key& record) const {
  const RuleTable& rules = plan_.engine.rules;
  const Rule& rule = rules[record.rule];
  return rule.lists_children() &&
         holds_.count_others(rule.children_rule(), rules.parts_of(record).id, record) != 0;
}

}  // namespace saekin::storage
