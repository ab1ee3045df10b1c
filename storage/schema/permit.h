#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/base/causes.h"
#include "storage/base/key.h"
#include "storage/base/prefix_set.h"
#include "storage/schema/page_query.h"
#include "storage/schema/rule_table.h"

namespace saekin::storage {

// The keys that one client may use. Where a permit is passed as a pointer, null allows everything.
struct Permit {
  bool is_read_only = false;
  // If one of these two is not set, it sets no limit.
  std::shared_ptr<const PrefixSet> prefixes{};
  std::optional<std::vector<CollectionId>> collections{};

  // The key of a later page is allowed here, and is checked with allows_page() when it is read.
  bool allows(const Key& key) const {
    return (!collections ||
            std::ranges::find(*collections, key.collection) != collections->end()) &&
           (key.kind == KeyKind::page || allows_prefix_of(key.bytes));
  }
  bool allows_prefix_of(std::string_view bytes) const {
    return !prefixes || prefixes->has_prefix_of(bytes);
  }
  // Whether the first page of the same list is allowed.
  bool allows_page(const RuleTable& rules, const PageQuery& query) const;
};

// Returns why the permit forbids reading the key or changing it, or null.
inline const Cause* denial_by(const Permit* permit, const Key& key, bool changes) {
  if (permit == nullptr) {
    return nullptr;
  }
  if (changes && permit->is_read_only) {
    return &causes::change_denied;
  }
  return permit->allows(key) ? nullptr : &causes::key_denied;
}

}  // namespace saekin::storage
