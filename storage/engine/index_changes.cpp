#include "storage/engine/index_changes.h"

#include <algorithm>
#include <tuple>

#include "storage/base/causes.h"
#include "storage/schema/index_keys.h"
#include "storage/schema/sort_keys.h"

namespace saekin::storage {
namespace {

static_assert(list_key_bytes_max + id_bytes_max <= SortedLists::text_bytes_max);
static_assert(id_bytes_max + suffix_bytes_max <= SortedLists::text_bytes_max);

// Calls `visit` with each run of entries that belong to one rule.
template <typename Entry>
void for_each_rule(std::span<const Entry> entries, auto visit) {
  while (!entries.empty()) {
    const auto end = std::ranges::upper_bound(entries, entries.front().rule, {}, &Entry::rule);
    visit(std::span(entries.begin(), end));
    entries = {end, entries.end()};
  }
}

// The result may refer to the item.
EncodedKeys keys_of(const Item& record, Scratch& scratch) {
  if (!record.chained) {
    return {record.short_index_keys(), record.short_value()};
  }
  const bool may_have_packed_keys = record.value_bytes() <= packing_value_bytes_max;
  return {scratch.copy_index_keys(record), may_have_packed_keys ? scratch.copy_value(record) : ""};
}

}  // namespace

IndexChanges::IndexChanges(Plan& plan) : plan_(plan) {
  for (size_t index = 0; index < plan.batch.size(); ++index) {
    const Target& target = plan.targets[index];
    if (target.key.kind == KeyKind::record) {
      derive_for_record(plan.batch[index], target);
    } else if (target.key.kind == KeyKind::child) {
      derive_for_child(plan.batch[index], target);
    }
  }
  const bool has_totals = !totals_.empty();
  if (has_totals) {
    derive_for_totals();
  }
  if (plan.batch.size() > 1 || has_totals) {  // Other entries of one change are derived in order.
    const auto order = [](const Entry& entry) {
      return std::tie(entry.rule, entry.index_key, entry.action, entry.member);
    };
    std::ranges::sort(unique_, {}, order);
    std::ranges::sort(listed_, {}, order);
  }
}

size_t IndexChanges::additions_in(std::span<const Entry> entries) {
  return static_cast<size_t>(std::ranges::count(entries, Action::add, &Entry::action));
}

ptrdiff_t IndexChanges::growth_in_entries(const Entry& entry) {
  if (entry.action == Action::add) {
    return 1;
  }
  return entry.action == Action::remove ? -1 : 0;
}

bool IndexChanges::needs_unchanged_entries() const {
  const std::optional<SyncDependencies>& dependencies = plan_.engine.sync_dependencies;
  return dependencies && dependencies->covers_every_change();
}

// Returns the stored item, if its entries are in the indexes.
const Item* IndexChanges::indexed_item(const Target& target) const {
  return plan_.is_indexed() ? target.document() : nullptr;
}

// Returns what happens to the entry of a key that the record has both before and after the change.
IndexChanges::Action IndexChanges::action_for_retained_key(const Item* old,
                                                           const IndexSchema& index,
                                                           UnixTime expiry) const {
  if (old != nullptr && old->expiry <= plan_.now && index.unique) {
    return Action::add;  // Another record may have taken the expired entry.
  }
  return old != nullptr && old->expiry != expiry ? Action::set_expiry : Action::unchanged;
}

[[gnu::flatten]] void IndexChanges::derive_for_record(const Change& change, const Target& target) {
  const Rule& rule = plan_.engine.rules[target.key.rule];
  const std::string_view id = plan_.engine.rules.parts_of(target.key).id;
  const UnixTime expiry = change.contents.expiry;
  const Item* const old = indexed_item(target);
  const EncodedKeys old_keys = old != nullptr ? keys_of(*old, plan_.scratch) : EncodedKeys();
  const EncodedKeys new_keys = change.kind == Change::Kind::touch
                                   ? old_keys
                                   : EncodedKeys{change.contents.index_keys, change.contents.value};
  const bool keeps_entries =
      old != nullptr && old->expiry == expiry && expiry > plan_.now && old_keys == new_keys;
  if (keeps_entries && !needs_unchanged_entries()) {
    return;
  }

  for (size_t index = 0; index < rule.record->indexes.size(); ++index) {
    const IndexSchema& schema = rule.record->indexes[index];
    if (schema.state == IndexState::vacant) {
      continue;
    }
    const Action if_retained = action_for_retained_key(old, schema, expiry);
    for_each_in_either(
        old_keys.of_index(index), new_keys.of_index(index),
        [&](std::string_view index_key, bool is_old, bool is_new) {
          const Action if_new = is_old ? if_retained : Action::add;
          const Action action = is_new ? if_new : Action::remove;
          const RuleNumber number = rule.index_rule(index);
          const bool is_needed = action != Action::unchanged || needs_unchanged_entries();
          if (is_needed && (schema.takes_entries() || action == Action::remove)) {
            // The old item will have changed or moved by the time that the entry is applied.
            const std::string_view text = is_old ? plan_.scratch.copy(index_key) : index_key;
            derive_for_key(plan_.engine.rules[number], {number, action, expiry, text, id});
          }
        });
  }
}

void IndexChanges::derive_for_child(const Change& change, const Target& target) {
  const RecordKey parts = plan_.engine.rules.parts_of(target.key);
  const Item* const old = indexed_item(target);
  const UnixTime expiry = change.contents.expiry;
  Action action = Action::unchanged;
  if (!change.leaves_document()) {
    action = old != nullptr ? Action::remove : Action::unchanged;
  } else if (old == nullptr) {
    action = Action::add;
  } else if (old->expiry != expiry) {
    action = Action::set_expiry;
  }
  if (action != Action::unchanged) {
    push_listed({target.key.rule, action, expiry, parts.id, parts.suffix});
  }
}

// `entry` has one index key of a record, and the record's id.
void IndexChanges::derive_for_key(const Rule& rule, Entry entry) {
  if (rule.kind == KeyKind::unique_lookup) {
    push_unique(entry);
  } else if (rule.kind == KeyKind::view) {
    const ViewKey key = ViewKey::decode(entry.index_key);
    entry.index_key = key.list;
    entry.member = plan_.scratch.copy(key.order, sort_key_of_id(entry.member, *rule.record));
    push_listed(entry);
  } else if (entry.action == Action::unchanged) {
    return;
  } else if (rule.kind == KeyKind::total) {
    if (entry.action != Action::set_expiry) {  // Only a proposed total can meet an expiry.
      totals_.add(entry.rule, TotalKey::decode(entry.index_key),
                  entry.action == Action::add ? 1 : -1);
    }
  } else {
    push_listed(entry);
  }
}

void IndexChanges::derive_for_totals() {
  for (const TotalChanges::Group& group : totals_.settle(plan_)) {
    const bool existed = group.before.records != 0;
    const bool exists = group.after.records != 0;
    const Action if_it_exists = existed ? Action::rewrite : Action::add;
    push_unique({group.rule, exists ? if_it_exists : Action::remove, never, group.name,
                 (exists ? group.after : group.before).encode(plan_.scratch)});

    const bool keeps_its_place = existed && exists && group.before.sum == group.after.sum;
    if (!plan_.engine.rule_data[group.rule].lists || keeps_its_place) {
      continue;
    }
    const auto rank = [&](Action action, const Total& total) {
      push_listed({group.rule, action, never, "",
                   plan_.scratch.copy(sort_key_of_sum(total.sum), group.name)});
    };
    if (existed) {
      rank(Action::remove, group.before);
    }
    if (exists) {
      rank(Action::add, group.after);
    }
  }
}

void IndexChanges::push_unique(Entry entry) {
  UniqueIndex& index = *plan_.engine.rule_data[entry.rule].unique;
  index.table().prefetch_bucket(index.key_of(entry.index_key).hash);
  if (entry.action == Action::add || entry.action == Action::rewrite) {
    entry.cas = index.next_cas();
  }
  unique_.push_back(entry);
  kept_growth_ +=
      growth_in_entries(entry) * UniqueIndex::entry_bytes(entry.index_key, entry.member);
}

void IndexChanges::push_listed(Entry entry) {
  const SortedLists& lists = *plan_.engine.rule_data[entry.rule].lists;
  if (entry.action != Action::unchanged) {
    entry.hint = lists.prefetch(entry.index_key, entry.member);
  }
  listed_.push_back(entry);
  kept_growth_ += growth_in_entries(entry) * lists.entry_bytes(entry.index_key, entry.member);
}

Refusal IndexChanges::check_constraints() const {
  Refusal refusal;
  for_each_rule<Entry>(unique_, [&](std::span<const Entry> entries) {
    refusal = refusal ? refusal : check_unique_index(entries);
  });
  for (size_t index = 0; index < plan_.batch.size() && !refusal; ++index) {
    const Target& target = plan_.targets[index];
    if (target.key.kind == KeyKind::child && plan_.batch[index].leaves_document()) {
      refusal = {check_child(target), &plan_.engine.tallies[target.key.rule]};
      if (refusal) {
        plan_.blame(target.key.bytes, plan_.engine.rules.parts_of(target.key).record);
      }
    }
  }
  return refusal;
}

Refusal IndexChanges::check_unique_index(std::span<const Entry> entries) const {
  const RuleNumber rule = entries.front().rule;
  const UniqueIndex& index = *plan_.engine.rule_data[rule].unique;
  RuleTally* const tally = &plan_.engine.tallies[rule];

  size_t additions = 0;
  for (const Entry& entry : entries) {
    if (entry.action != Action::add) {
      continue;
    }
    ++additions;
    // The key is free if nobody else adds it, and its present owner, if any, gives it up.
    const Item* const present = index.find(entry.index_key, plan_.now);
    bool is_free = present == nullptr;
    Refusal refusal;
    for (const Entry& other :
         std::ranges::equal_range(entries, entry.index_key, {}, &Entry::index_key)) {
      if (other.action == Action::add && &other != &entry && !refusal) {
        refusal = refuse_taken(other, entry.member);
      }
      is_free =
          is_free || (other.action == Action::remove && other.member == present->short_value());
    }
    if (!is_free && !refusal) {
      refusal = refuse_taken(entry, present->short_value());
    }
    if (refusal) {
      return refusal;
    }
  }

  if (additions > UniqueIndex::additions_max) {
    return {&causes::too_many_unique_keys, tally};
  }
  const size_t entries_max = plan_.engine.rules[rule].index->unique_entries_max;
  const bool is_full = additions != 0 && index.size() + additions > entries_max;
  return is_full ? Refusal{&causes::full, tally} : Refusal{};
}

Refusal IndexChanges::refuse_taken(const Entry& entry, std::string_view holder) const {
  const std::string& prefix = plan_.engine.rules[entry.rule].record->prefix;
  return plan_.judge(entry.rule, &causes::unique_key_taken, prefix + std::string(entry.member),
                     prefix + std::string(holder));
}

const Cause* IndexChanges::check_child(const Target& child) const {
  if (plan_.engine.rules.parts_of(child.key).suffix.size() > suffix_bytes_max) {
    return &causes::suffix_too_long;
  }
  const bool may_be_orphan = plan_.origin == Origin::index_rebuild && plan_.engine.may_have_orphans;
  if (!may_be_orphan && !has_record_afterwards(child.key)) {
    return &causes::orphan;
  }
  const Item* const old = indexed_item(child);
  const bool is_new = old == nullptr || old->expiry <= plan_.now;
  return is_new && has_too_many_siblings(child.key) ? &causes::too_many_children : nullptr;
}

bool IndexChanges::has_record_afterwards(const Key& child) const {
  const Key record = plan_.engine.rules.record_key_of(child);
  if (const std::optional<size_t> index = plan_.find(record, plan_.batch.size())) {
    return plan_.batch[*index].leaves_document();
  }
  return plan_.stored_document(record) != nullptr;
}

// Whether the record will have more children than the limit, apart from those that have expired.
bool IndexChanges::has_too_many_siblings(const Key& child) const {
  const RuleTable& rules = plan_.engine.rules;
  const std::string_view id = rules.parts_of(child).id;
  size_t listed_max = children_max;
  for (size_t index = 0; index < plan_.batch.size(); ++index) {
    const Target& other = plan_.targets[index];
    if (other.key.kind == KeyKind::child && other.key.rule == child.rule &&
        rules.parts_of(other.key).id == id) {
      const Item* const old = indexed_item(other);
      listed_max -= plan_.batch[index].leaves_document() ? 1 : 0;
      listed_max += old != nullptr && old->expiry > plan_.now ? 1 : 0;
    }
  }
  return plan_.engine.rule_data[child.rule].lists->has_more_than(listed_max, id, plan_.now);
}

[[gnu::noinline]] void IndexChanges::add_to(MemoryDemand& demand) const {
  for_each_rule<Entry>(unique_, [&](std::span<const Entry> entries) {
    const UniqueIndex& index = *plan_.engine.rule_data[entries.front().rule].unique;
    const size_t additions = additions_in(entries);
    for (const Entry& entry : entries) {
      if (entry.action == Action::add) {
        index.demand(entry.index_key, entry.member, additions, demand);
      }
    }
  });
  for_each_rule<Entry>(listed_, [&](std::span<const Entry> entries) {
    const SortedLists& lists = *plan_.engine.rule_data[entries.front().rule].lists;
    demand.add_blocks(lists.blocks_needed(additions_in(entries)));
  });
}

// Another record can take a key that one record gives up. Its addition comes first.
std::optional<IndexChanges::Planned> IndexChanges::entry(RuleNumber rule,
                                                         std::string_view index_key) const {
  const auto* const found = std::ranges::find_if(unique_, [&](const Entry& each) {
    return each.rule == rule && each.index_key == index_key && each.action != Action::unchanged;
  });
  if (found == unique_.end()) {
    return std::nullopt;
  }
  if (found->action == Action::add || found->action == Action::rewrite) {
    return Planned{found->member, found->expiry, found->cas};
  }
  // The record may have expired, and the key may then belong to another.
  const Item* const present = plan_.engine.rule_data[rule].unique->find(index_key, plan_.now);
  if (present == nullptr || present->short_value() != found->member) {
    return std::nullopt;
  }
  return Planned{found->member, found->action == Action::remove ? 0 : found->expiry, present->cas};
}

std::vector<IndexChanges::Planned> IndexChanges::members(RuleNumber rule,
                                                         std::string_view list) const {
  std::vector<Planned> planned;
  for (const Entry& each : listed_) {
    if (each.rule == rule && each.index_key == list) {
      planned.push_back({each.member, each.action == Action::remove ? 0 : each.expiry, 0});
    }
  }
  return planned;
}

[[gnu::noinline]] void IndexChanges::note_in(SyncDependencies& dependencies,
                                             Position position) const noexcept {
  for (const Entries* const entries : {&unique_, &listed_}) {
    for (const Entry& entry : *entries) {
      dependencies.note_index_key(entry.rule, entry.index_key, position);
    }
  }
}

// Removals come last, because they can give back a block that the reservation has counted on.
[[gnu::noinline]] void IndexChanges::apply(Reservation& reservation) const noexcept {
  for (const bool removes : {false, true}) {
    for (const Entry& entry : unique_) {
      if ((entry.action == Action::remove) == removes) {
        apply_to_unique_index(entry, reservation);
      }
    }
    for (const Entry& entry : listed_) {
      if ((entry.action == Action::remove) == removes) {
        apply_to_list(entry, reservation);
      }
    }
  }
  for_each_rule<Entry>(listed_, [&](std::span<const Entry> entries) {
    const RuleNumber rule = entries.front().rule;
    SortedLists& lists = *plan_.engine.rule_data[rule].lists;
    lists.compact();
    publish_size(rule, lists.size());
  });
}

void IndexChanges::apply_to_unique_index(const Entry& entry,
                                         Reservation& reservation) const noexcept {
  UniqueIndex& index = *plan_.engine.rule_data[entry.rule].unique;
  switch (entry.action) {
    case Action::add:
    case Action::rewrite:
      index.add(entry.index_key, entry.member, entry.expiry, entry.cas, plan_.now, reservation);
      break;
    case Action::remove:
      index.remove(entry.index_key, entry.member, plan_.now);
      break;
    case Action::set_expiry:
      return index.set_expiry(entry.index_key, entry.member, entry.expiry, plan_.now);
    case Action::unchanged:
      return;
  }
  publish_size(entry.rule, index.size());
}

void IndexChanges::publish_size(RuleNumber rule, size_t entries) const noexcept {
  RuleTally& tally = plan_.engine.tallies[rule];
  tally.entries.store(entries, std::memory_order_relaxed);
  tally.index_bytes.store(plan_.engine.rule_data[rule].bytes(), std::memory_order_relaxed);
}

void IndexChanges::apply_to_list(const Entry& entry, Reservation& reservation) const noexcept {
  SortedLists& lists = *plan_.engine.rule_data[entry.rule].lists;
  if (entry.action == Action::add) {
    lists.add(entry.index_key, entry.member, entry.expiry, reservation, entry.hint);
  } else if (entry.action == Action::remove) {
    lists.remove(entry.index_key, entry.member, entry.hint);
  } else if (entry.action == Action::set_expiry) {
    lists.set_expiry(entry.index_key, entry.member, entry.expiry);
  }
}

}  // namespace saekin::storage
