#include "storage/schema/rule_table.h"

#include <algorithm>
#include <utility>

#include "storage/base/unicode.h"
#include "storage/schema/field_text.h"

namespace saekin::storage {
namespace {

using Rest = KeyPattern::Rest;

KeyKind kind_of_lookup(const IndexSchema& index) {
  if (index.is_plain_index()) {
    return index.unique ? KeyKind::unique_lookup : KeyKind::list_lookup;
  }
  if (index.reference() != nullptr) {
    return KeyKind::plain;
  }
  return index.view() != nullptr ? KeyKind::view : KeyKind::total;
}

// Returns the text before and after the placeholder. Without one, the second is empty.
std::pair<std::string_view, std::string_view> split_at_placeholder(std::string_view lookup) {
  const size_t at = std::min(lookup.find(id_placeholder), lookup.size());
  return {lookup.substr(0, at), lookup.substr(std::min(at + id_placeholder.size(), lookup.size()))};
}

bool is_id_of(const RecordSchema& record, std::string_view id) {
  return record.has_digit_ids ? is_digit_id(id)
                              : !id.empty() && id.find(':') == std::string_view::npos;
}

// A lookup with an id can lie among a record's children, so it is tried before the record. A
// pattern with an empty start begins with an id of digits.
void add_pattern(KeySpace& space, const KeyPattern& pattern) {
  for (const char first_byte : pattern.start.empty() ? "0123456789" : pattern.start.substr(0, 1)) {
    std::vector<KeyPattern>& patterns = space.patterns[static_cast<uint8_t>(first_byte)];
    patterns.insert(pattern.rest == Rest::id_and_end ? patterns.begin() : patterns.end(), pattern);
  }
}

}  // namespace

// A statistic's name cannot hold a blank.
std::string name_of_reference(const RecordSchema& record, const IndexSchema& reference) {
  std::string name = record.name() + pointer_to(reference.field);
  std::ranges::replace_if(
      name, [](uint8_t byte) { return byte <= ' '; }, '_');
  return name;
}

RuleTable::RuleTable(Schema schema, uint64_t hash_seed)
    : hash_seed_(hash_seed), schema_(std::move(schema)) {
  build({});
}

RuleTable::RuleTable(Schema schema, const RuleTable& previous)
    : hash_seed_(previous.hash_seed_), schema_(std::move(schema)), rules_(previous.rules_.size()) {
  build(previous.rules_);
}

void RuleTable::build(std::span<const Rule> previous) {
  if (schema_.empty()) {
    return;
  }
  const auto add_by_name = [&](Rule rule) {
    const auto same = std::ranges::find_if(previous, [&](const Rule& each) {
      return each.kind == rule.kind && each.name == rule.name &&
             each.space->name == rule.space->name;
    });
    return add(std::move(rule),
               same != previous.end()
                   ? std::optional(static_cast<RuleNumber>(same - previous.begin()))
                   : std::nullopt);
  };
  add_by_name({KeyKind::page, std::string(page_prefix), default_space_.get()});
  for (const std::string& prefix : schema_.keep) {
    const RuleNumber number = add_by_name({KeyKind::kept, prefix, default_space_.get()});
    if (const auto quota = schema_.keep_quotas.find(prefix); quota != schema_.keep_quotas.end()) {
      rules_[number].quota_bytes = quota->second;
    }
  }
  for (const SequenceSchema& sequence : schema_.sequences) {
    add_by_name({KeyKind::sequence, sequence.key, &space_for(sequence.collection), &sequence});
  }
  for (const RecordSchema& record : schema_.records) {
    add_record(record, previous);
  }
  if (!schema_.batches.empty()) {
    add_by_name({KeyKind::batch, schema_.batches, default_space_.get()});
  }
  has_quotas_ = std::ranges::any_of(rules_, &Rule::quota_bytes);
  link_references();
  for (size_t number = 0; number < rules_.size(); ++number) {
    if (rules_[number].is_in_effect()) {
      add_patterns_of(static_cast<RuleNumber>(number));
    }
  }
  // These claim every key that is left, so they come last.
  for (const Rule& rule : rules_) {
    if (rule.kind == KeyKind::record && rule.record->fills_collection()) {
      for (std::vector<KeyPattern>& patterns : rule.space->patterns) {
        patterns.push_back({"", Rest::anything, KeyKind::record, rule.record_rule});
      }
    }
  }
}

std::vector<CollectionName> RuleTable::collections() const {
  std::vector<CollectionName> names;
  names.reserve(named_spaces_.size());
  for (const std::unique_ptr<KeySpace>& space : named_spaces_) {
    names.push_back(space->name.value());
  }
  return names;
}

void RuleTable::bind(const Collections& collections) noexcept {
  for (const std::unique_ptr<KeySpace>& space : named_spaces_) {
    const Collection* const collection = collections.find(*space->name);
    space->id = collection != nullptr ? collection->id : KeySpace::not_created;
  }
}

std::vector<Key> RuleTable::sequences() const {
  std::vector<Key> keys;
  for (const Rule& rule : rules_) {
    if (rule.kind == KeyKind::sequence && rule.space->id != KeySpace::not_created) {
      keys.push_back(route(rule.space->id, rule.name));
    }
  }
  return keys;
}

void RuleTable::read_star_literally(RuleNumber index_rule) {
  for (RecordSchema& record : schema_.records) {
    for (IndexSchema& index : record.indexes) {
      index.literal_star |= &index == rules_[index_rule].index;
    }
  }
}

std::string_view RuleTable::after_prefix(const Key& key) const {
  const Rule& rule = rules_[key.rule];
  const std::string& prefix = key.kind == KeyKind::follow ? rule.index->follow : rule.name;
  return key.bytes.substr(prefix.size());
}

RuleTable::LookupParts RuleTable::parts_of_lookup(const Key& lookup) const {
  const Rule& rule = rules_[lookup.rule];
  const bool is_ranking = lookup.kind == KeyKind::ranking;
  const std::string_view rest = lookup.bytes.substr(is_ranking ? rule.index->total()->ranking.size()
                                                               : rule.bytes_before_group);
  const size_t end_bytes = is_ranking ? 0 : rule.bytes_after_group;
  const size_t mark = std::min(rest.find('?'), rest.size());
  return {rest.substr(0, mark - end_bytes), rest.substr(std::min(mark + 1, rest.size()))};
}

[[gnu::noinline, gnu::flatten]] RuleTable::Match RuleTable::match_key(const KeySpace& space,
                                                                      std::string_view bytes,
                                                                      uint64_t hash) const {
  for (const KeyPattern& pattern : space.patterns_for(bytes)) {
    if (!bytes.starts_with(pattern.start) ||
        !matches_rest(pattern, bytes.substr(pattern.start.size()))) {
      continue;
    }
    const Key key{bytes, hash, pattern.kind, pattern.rule};
    const Key routed = key.kind == KeyKind::record ? classify_under_record(key) : key;
    return {routed.hash, routed.kind, routed.rule};
  }
  return {hash};
}

bool RuleTable::matches_rest(const KeyPattern& pattern, std::string_view rest) const {
  switch (pattern.rest) {
    case Rest::anything:
      return true;
    case Rest::nothing:
      return rest.empty();
    case Rest::options:
      return rest.empty() || rest.front() == '?';
    case Rest::id_and_end:
      break;
  }
  rest = rest.substr(0, rest.find('?'));
  const RecordSchema& target = *rules_[rules_[pattern.rule].target_rule].record;
  return rest.ends_with(pattern.end) &&
         is_id_of(target, rest.substr(0, rest.size() - pattern.end.size()));
}

// Decides whether a key that has a record's prefix names a record, a child or neither.
Key RuleTable::classify_under_record(Key key) const {
  const Rule& rule = rules_[key.rule];
  const RecordKey parts = parts_of(key);
  const bool has_id =
      is_id_of(*rule.record, parts.id) && parts.id.size() <= id_bytes_max && is_utf8(key.bytes);
  if (has_id && parts.record.size() == key.bytes.size()) {
    return key;
  }
  // Without a prefix, user::1001 would silently be a child, which no index covers.
  const bool may_be_child = rule.lists_children() || !rule.record->fills_collection();
  if (!has_id || parts.suffix.empty() || !may_be_child) {
    const bool is_claimed = rule.record->fills_collection()
                                ? !key.bytes.starts_with(transaction_prefix)
                                : !rule.record->prefix.empty();
    key.kind = is_claimed ? KeyKind::malformed : KeyKind::plain;
  } else if (!rule.lists_children()) {
    key.kind = KeyKind::unlisted_child;
  } else {
    // A child lives in its record's shard, so that one lock covers the record and all its children.
    key.hash = in_shard_of(record_key_of(key).hash, key.hash);
    key.kind = KeyKind::child;
    key.rule = rule.children_rule();
  }
  return key;
}

KeySpace& RuleTable::space_for(const std::string& collection) {
  if (collection.empty()) {
    return *default_space_;
  }
  const CollectionName name = CollectionName::parse(collection).value();
  for (const std::unique_ptr<KeySpace>& space : named_spaces_) {
    if (space->name == name) {
      return *space;
    }
  }
  KeySpace& space = *named_spaces_.emplace_back(std::make_unique<KeySpace>());
  space.name = name;
  space.id = KeySpace::not_created;
  constexpr RuleNumber page_rule = 0;
  add_pattern(space, {page_prefix, Rest::anything, KeyKind::page, page_rule});
  return space;
}

// A rule without a number gets a new one.
RuleNumber RuleTable::add(Rule rule, std::optional<RuleNumber> number) {
  if (number) {
    rules_[*number] = std::move(rule);
    return *number;
  }
  rules_.push_back(std::move(rule));
  return static_cast<RuleNumber>(rules_.size() - 1);
}

void RuleTable::add_record(const RecordSchema& record, std::span<const Rule> previous) {
  const auto same = std::ranges::find_if(previous, [&](const Rule& each) {
    return each.kind == KeyKind::record && each.record->has_keys_of(record);
  });
  const Rule* const before = same != previous.end() ? &*same : nullptr;
  const auto record_rule =
      static_cast<RuleNumber>(before != nullptr ? before->record_rule : rules_.size());
  const auto rule_of = [&](KeyKind kind, const std::string& name, const IndexSchema* index) {
    return Rule{.kind = kind,
                .name = name,
                .space = &space_for(record.collection),
                .index = index,
                .record = &record,
                .record_rule = record_rule};
  };
  const auto if_known = [&](RuleNumber number) {
    return before != nullptr ? std::optional(number) : std::nullopt;
  };

  add(rule_of(KeyKind::record, record.name(), nullptr), if_known(record_rule));
  rules_[record_rule].quota_bytes = record.quota_bytes;
  if (!record.children.empty()) {
    const RuleNumber number = add(rule_of(KeyKind::child_list, record.children, nullptr),
                                  if_known(rules_[record_rule].children_rule()));
    rules_[record_rule].dependent_rules.push_back(number);
  }
  for (size_t position = 0; position < record.indexes.size(); ++position) {
    const IndexSchema& index = record.indexes[position];
    const bool is_reference = index.reference() != nullptr;
    const bool had_position = before != nullptr && position < before->index_rules.size();
    const RuleNumber number =
        add(rule_of(kind_of_lookup(index),
                    is_reference ? name_of_reference(record, index) : index.lookup, &index),
            had_position ? std::optional(before->index_rule(position)) : std::nullopt);

    Rule& owner = rules_[record_rule];
    owner.index_rules.push_back(number);
    if (index.state != IndexState::vacant) {
      owner.dependent_rules.push_back(number);
    }
    owner.has_references |= is_reference && index.takes_entries();
    owner.forbids_expiry |= index.total() != nullptr && index.is_in_effect();
  }
}

void RuleTable::link_references() {
  for (size_t number = 0; number < rules_.size(); ++number) {
    Rule& rule = rules_[number];
    if (rule.index == nullptr || !rule.index->target) {
      continue;
    }
    // A record's own rule comes before the others that belong to it.
    Rule& target =
        *std::ranges::find(rules_, schema_.record_named(*rule.index->target), &Rule::record);
    rule.target_rule = target.record_rule;
    if (rule.index->reference() != nullptr) {
      target.references_to_it.push_back(static_cast<RuleNumber>(number));
      target.forbids_expiry |= rule.is_in_effect();
    }
  }
}

void RuleTable::add_patterns_of(RuleNumber number) {
  Rule& rule = rules_[number];
  if (rule.kind == KeyKind::record) {
    if (!rule.record->fills_collection()) {
      add_pattern(*rule.space, {rule.record->prefix, Rest::anything, rule.kind, number});
    }
  } else if (rule.takes_options()) {
    const auto [start, end] = split_at_placeholder(rule.name);
    rule.bytes_before_group = start.size();
    rule.bytes_after_group = end.size();
    const Rest without_id = rule.index->field.empty() ? Rest::options : Rest::anything;
    add_pattern(*rule.space, {start, start != rule.name ? Rest::id_and_end : without_id, rule.kind,
                              number, end});
  } else if (rule.kind != KeyKind::plain) {
    add_pattern(*rule.space, {rule.name, rule.sequence != nullptr ? Rest::nothing : Rest::anything,
                              rule.kind, number});
  }

  if (rule.kind == KeyKind::unique_lookup && !rule.index->follow.empty()) {
    add_pattern(*rule.space, {rule.index->follow, Rest::anything, KeyKind::follow, number});
  }
  if (rule.has_ranking()) {
    add_pattern(*rule.space,
                {rule.index->total()->ranking, Rest::options, KeyKind::ranking, number});
  }
}

}  // namespace saekin::storage
