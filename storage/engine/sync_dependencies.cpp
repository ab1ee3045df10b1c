#include "storage/engine/sync_dependencies.h"

#include <algorithm>

#include "storage/base/atomics.h"
#include "storage/schema/index_keys.h"
#include "storage/schema/page_query.h"

namespace saekin::storage {

SyncDependencies::SyncDependencies(const RuleTable& rules, bool covers_every_change)
    : rules_(rules),
      covers_every_change_(covers_every_change),
      slots_(covers_every_change ? slot_count : 0),
      leases_(rules.all().size()) {}

void SyncDependencies::note_key(const Key& key, Position position) noexcept {
  raise_to(slots_[key.hash % slot_count], position);
}

void SyncDependencies::note_index_key(RuleNumber rule, std::string_view index_key,
                                      Position position) noexcept {
  raise_to(slots_[hash_key(index_key, rule) % slot_count], position);
}

void SyncDependencies::note_flush(Position position) noexcept {
  raise_to(last_flush_, position);
}

void SyncDependencies::note_lease(const Key& sequence, Position position) noexcept {
  raise_to(leases_[sequence.rule], position);
}

Position SyncDependencies::last_change_to(const Key& key) const {
  if (key.is_paged()) {
    return position_of_page(key);
  }
  if (key.kind == KeyKind::total) {
    return position_at(hash_key(total_query_of(rules_, key).group, key.rule));
  }
  if (key.is_lookup()) {
    return position_at(hash_key(index_key_of(rules_, key), key.rule));
  }
  if (key.kind == KeyKind::child) {  // A child is visible only while its record is.
    return std::max(position_at(key.hash), position_at(rules_.record_key_of(key).hash));
  }
  return std::max(position_at(key.hash), key.is_always_kept() ? 0 : last_flush_.load());
}

Position SyncDependencies::position_of_page(const Key& key) const {
  const std::optional<PageQuery> page = page_query_of(rules_, key);
  if (!page) {
    return 0;
  }
  const Position position = position_at(hash_key(page->list, page->rule));
  const Rule& rule = rules_[page->rule];
  if (rule.kind != KeyKind::child_list) {
    return position;
  }
  const std::string record = rule.record->prefix + page->list;
  return std::max(position, position_at(rules_.route_beside(page->rule, record).hash));
}

}  // namespace saekin::storage
