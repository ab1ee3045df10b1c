#include "storage/engine/document.h"

#include "storage/base/xattrs.h"
#include "storage/json/text.h"
#include "storage/json/writing.h"

namespace saekin::storage {

json::Body xattrs_as_object(std::string_view xattrs) {
  std::string text = "{";
  for (const auto& [name, value] : decode_xattrs(xattrs)) {
    text.append(text.size() != 1 ? "," : "");
    json::append_string(text, name);
    text.append(":").append(value);
  }
  text += '}';
  return json::Body(std::move(text));
}

std::optional<std::string> xattrs_of_object(const json::Body& object) {
  const std::string& text = object.text();
  std::string xattrs;
  for (json::Member member = json::first_member(text, 0); member.exists;
       member = json::next_member(text, member)) {
    if (member.index == xattrs_per_item_max) {
      return std::nullopt;
    }
    append_xattr({json::unescape(member.name_spelling).value(), json::value_at(text, member.value)},
                 xattrs);
  }
  return xattrs;
}

}  // namespace saekin::storage
