#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "storage/base/member_range.h"
#include "storage/schema/rule_table.h"

namespace saekin::storage {

// What a key asks of a list, a view or a ranking.
struct PageQuery {
  RuleNumber rule;
  std::string list{};
  MemberRange range{};
  size_t limit = 0;
  bool wants_records = false;
  // If this is not empty, the key has a mistake. It is UTF-8, and is the answer to the client.
  std::string mistake{};
};

// Reads a paged key. Returns nothing if it is the key of a later page, and is not valid.
std::optional<PageQuery> page_query_of(const RuleTable& rules, const Key& key);

// Returns the key of the page that continues the query after this member.
std::string next_page_key(const RuleTable& rules, const PageQuery& query, std::string_view member);

// What a key asks of a total. A total takes no options.
struct TotalQuery {
  std::string group{};
  std::string_view mistake{};
};
TotalQuery total_query_of(const RuleTable& rules, const Key& key);

}  // namespace saekin::storage
