#include "storage/schema/page_key.h"

#include <absl/strings/escaping.h>

namespace saekin::storage {
namespace {

// The seed is fixed, so that a page's key still works after a restart.
std::string check_of(std::string_view lookup_prefix, std::string_view position) {
  uint64_t hash = hash_key(position, hash_key(lookup_prefix, 0));
  std::string check;
  for (; check.size() < page_check_bytes; hash >>= 8U) {
    check += static_cast<char>(hash);
  }
  return check;
}

bool has_pages(const Rule& rule) {
  return rule.kind == KeyKind::list_lookup || rule.kind == KeyKind::child_list ||
         rule.kind == KeyKind::view || rule.has_ranking();
}

}  // namespace

std::optional<PageAddress> decode_page_key(const RuleTable& rules, const Key& key) {
  std::string token;
  if (!absl::WebSafeBase64Unescape(std::string(rules.after_prefix(key)), &token) ||
      token.size() <= page_check_bytes) {
    return std::nullopt;
  }
  const std::string position = token.substr(page_check_bytes);
  const size_t list_bytes = static_cast<uint8_t>(position.front());
  if (list_bytes >= position.size()) {
    return std::nullopt;
  }
  for (size_t number = 0; number < rules.all().size(); ++number) {
    const Rule& rule = rules.all()[number];
    if (rule.is_in_effect() && has_pages(rule) && rule.space->id == key.collection &&
        token.starts_with(check_of(rule.name, position))) {
      return PageAddress{.rule = static_cast<RuleNumber>(number),
                         .list = position.substr(1, list_bytes),
                         .after = position.substr(1 + list_bytes)};
    }
  }
  return std::nullopt;
}

std::string page_key(std::string_view lookup_prefix, const std::string& position) {
  return std::string(page_prefix) +
         absl::WebSafeBase64Escape(check_of(lookup_prefix, position) + position);
}

std::string page_key(const RuleTable& rules, const PageAddress& page) {
  return page_key(rules[page.rule].name,
                  static_cast<char>(page.list.size()) + page.list + page.after);
}

}  // namespace saekin::storage
