#include "cli/formats/json_members.h"

#include <algorithm>

#include "cli/local/value_printer.h"
#include "storage/json/text.h"

namespace saekin::cli {

namespace json = storage::json;

void require_json_object(std::string_view text) {
  if (!is_json(text)) {
    throw BadRecord("this is not valid JSON");
  }
  if (text[json::skip_blanks(text, 0)] != '{') {
    throw BadRecord("this is not a JSON object");
  }
}

JsonMembers::JsonMembers(std::string_view text) {
  require_json_object(text);
  json::Member member = json::first_member(text, json::skip_blanks(text, 0));
  while (member.exists) {
    const std::string_view value = json::value_at(text, member.value);
    members_.emplace_back(member.name_spelling, value);
    member = json::member_after(text, member, member.value + value.size());
  }
}

std::optional<std::string_view> JsonMembers::take(std::string_view name) {
  const auto found = std::ranges::find_if(members_, [&](auto& each) { return each.first == name; });
  if (found == members_.end()) {
    return std::nullopt;
  }
  const std::string_view value = found->second;
  members_.erase(found);
  return value;
}

std::optional<std::string> JsonMembers::take_text(std::string_view name) {
  const std::optional<std::string_view> value = take(name);
  if (!value) {
    return std::nullopt;
  }
  std::optional<std::string> text =
      value->starts_with('"') ? json::unescape(value->substr(1, value->size() - 2)) : std::nullopt;
  if (!text) {
    throw BadRecord('"' + std::string(name) + "\" is not a string of Unicode");
  }
  return text;
}

void JsonMembers::require_all_taken() const {
  if (!members_.empty()) {
    throw BadRecord("the member \"" + std::string(members_.front().first) +
                    "\" is unknown, is repeated, or does not go with the others");
  }
}

}  // namespace saekin::cli
