// An index key is the normalised value of an indexed field. It is what follows the prefix in the
// key of a lookup.

#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "storage/schema/encoded_keys.h"
#include "storage/schema/rule_table.h"
#include "storage/schema/schema.h"

namespace saekin::storage {

// Calls `visit(key, is_in_first, is_in_second)` for each key of either list, once and in order.
void for_each_in_either(const IndexKeyList& first, const IndexKeyList& second, auto visit) {
  const auto* left = first.begin();
  const auto* right = second.begin();
  while (left != first.end() || right != second.end()) {
    if (right == second.end() || (left != first.end() && *left < *right)) {
      visit(*left++, true, false);
    } else if (left == first.end() || *right < *left) {
      visit(*right++, false, true);
    } else {
      visit(*left++, true, true);
      ++right;
    }
  }
}

// The index key of a view. `order` is a sort key, and is empty if the view is ordered by id.
struct ViewKey {
  std::string_view list;
  std::string_view order;

  static ViewKey decode(std::string_view key);
  std::string encode() const;
  bool operator==(const ViewKey&) const = default;
};

// The index key of a total. Keys with the same amount sort as their groups do.
struct TotalKey {
  std::string_view group;
  int64_t amount;

  static TotalKey decode(std::string_view key);
  std::string encode() const;
};

// Calls `visit(reference_rule, key)` for each key that a record with these index keys refers to.
// The key is valid only during the call, and may be of any kind if the id is not valid.
void for_each_target(const RuleTable& rules, RuleNumber record_rule, std::string_view encoded,
                     absl::FunctionRef<void(RuleNumber, const Key&)> visit);

// Returns the index key that a lookup asks for. If the lookup is malformed, it returns the empty
// string, which no index contains.
std::string index_key_of(const RuleTable& rules, const Key& lookup);

}  // namespace saekin::storage
