#include "storage/schema/permit.h"

#include <algorithm>

#include "storage/schema/sort_keys.h"

namespace saekin::storage {
namespace {

// A view knows a long group only by its digest, so the prefix must hold that whole group. It may
// also hold a part of `end`.
bool names_long_group(std::string_view group_and_more, std::string_view end,
                      const std::string& digest) {
  for (size_t bytes = 0; bytes <= end.size(); ++bytes) {
    if (group_and_more.ends_with(end.substr(0, bytes)) &&
        list_of_group(group_and_more.substr(0, group_and_more.size() - bytes)) == digest) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool Permit::allows_page(const RuleTable& rules, const PageQuery& query) const {
  const Rule& rule = rules[query.rule];
  if (rule.kind == KeyKind::total) {
    return allows_prefix_of(rule.index->total()->ranking + '?');
  }
  if (rule.kind != KeyKind::view) {
    return allows_prefix_of(rule.name + query.list);
  }
  const std::string start = rule.name.substr(0, rule.bytes_before_group);
  const std::string end = rule.name.substr(rule.name.size() - rule.bytes_after_group) + '?';
  if (list_of_group(query.list) == query.list) {
    return allows_prefix_of(start + query.list + end);
  }
  return allows_prefix_of(start) ||
         std::ranges::any_of(prefixes->all(), [&](std::string_view prefix) {
           return prefix.starts_with(start) &&
                  names_long_group(prefix.substr(start.size()), end, query.list);
         });
}

}  // namespace saekin::storage
