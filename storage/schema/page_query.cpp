#include "storage/schema/page_query.h"

#include "storage/schema/field_text.h"
#include "storage/schema/index_keys.h"
#include "storage/schema/page_key.h"
#include "storage/schema/page_options.h"
#include "storage/schema/sort_keys.h"

namespace saekin::storage {
namespace {

// In the key of a later page of a view or a ranking, the position is:
//
//   | options (1) | limit (2) | length of the far bound (1) | far bound | last member given |
constexpr unsigned descending_bit = 1;
constexpr unsigned records_bit = 2;
constexpr size_t fixed_position_bytes = 4;

// Returns nothing if the group is not percent-encoded correctly.
std::optional<std::string> decode_group(std::string_view text, const Rule& rule) {
  std::optional<std::string> group = percent_decode(text);
  if (group && !rule.index->target) {
    group = normalise_text(*group, *rule.index).value_or("");
  }
  return group;
}

PageQuery query_of_first_page(const RuleTable& rules, const Key& key) {
  PageQuery query{.rule = key.rule, .limit = page_entries_max};
  if (key.kind == KeyKind::list_lookup) {
    query.list = index_key_of(rules, key);
  } else if (key.kind == KeyKind::child_list) {
    query.list = rules.after_prefix(key);
  } else {
    const RuleTable::LookupParts parts = rules.parts_of_lookup(key);
    const std::optional<std::string> group = decode_group(parts.group, rules[key.rule]);
    query.list = list_of_group(group.value_or(""));
    query.mistake = group ? "" : percent_mistake;
    read_page_options(parts.options, rules[key.rule], query);
  }
  return query;
}

std::optional<PageQuery> query_with_options(const Rule& rule, const PageAddress& page) {
  const std::string_view position = page.after;
  if (position.size() < fixed_position_bytes) {
    return std::nullopt;
  }
  const auto byte_at = [&](size_t index) -> size_t {
    return static_cast<uint8_t>(position[index]);
  };
  const size_t limit = (byte_at(1) << 8U) | byte_at(2);
  const size_t member_start = fixed_position_bytes + byte_at(3);
  if (limit == 0 || limit > page_entries_max || member_start >= position.size()) {
    return std::nullopt;
  }
  PageQuery query{.rule = page.rule,
                  .list = page.list,
                  .range = {.is_descending = (byte_at(0) & descending_bit) != 0},
                  .limit = limit,
                  .wants_records = rule.kind == KeyKind::view && (byte_at(0) & records_bit) != 0};
  MemberRange& range = query.range;
  (range.is_descending ? range.low : range.high) =
      position.substr(fixed_position_bytes, byte_at(3));
  range.continue_after(position.substr(member_start));
  return query;
}

}  // namespace

std::optional<PageQuery> page_query_of(const RuleTable& rules, const Key& key) {
  if (key.kind != KeyKind::page) {
    return query_of_first_page(rules, key);
  }
  const std::optional<PageAddress> page = decode_page_key(rules, key);
  if (!page) {
    return std::nullopt;
  }
  if (rules[page->rule].takes_options()) {
    return query_with_options(rules[page->rule], *page);
  }
  PageQuery query{.rule = page->rule, .list = page->list, .limit = page_entries_max};
  query.range.continue_after(page->after);
  return query;
}

std::string next_page_key(const RuleTable& rules, const PageQuery& query, std::string_view member) {
  std::string position;
  if (rules[query.rule].takes_options()) {
    const MemberRange& range = query.range;
    const std::string& far_bound = range.is_descending ? range.low : range.high;
    const unsigned options =
        (range.is_descending ? descending_bit : 0) | (query.wants_records ? records_bit : 0);
    position = {static_cast<char>(options), static_cast<char>(query.limit >> 8U),
                static_cast<char>(query.limit), static_cast<char>(far_bound.size())};
    position += far_bound;
  }
  return page_key(rules, {query.rule, query.list, position.append(member)});
}

TotalQuery total_query_of(const RuleTable& rules, const Key& key) {
  const RuleTable::LookupParts parts = rules.parts_of_lookup(key);
  if (!parts.options.empty()) {
    return {.mistake = "a total takes no options"};
  }
  std::optional<std::string> group = decode_group(parts.group, rules[key.rule]);
  return group ? TotalQuery{.group = std::move(*group)} : TotalQuery{.mistake = percent_mistake};
}

}  // namespace saekin::storage
