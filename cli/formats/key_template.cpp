#include "cli/formats/key_template.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "cli/formats/item_sink.h"
#include "storage/base/numbers.h"
#include "storage/json/text.h"

namespace saekin::cli {
namespace {

namespace json = storage::json;

// Returns the field's value, or an empty string if it is missing. A name that has a dot in it is
// preferred to a nested name.
std::string_view field_in(std::string_view record, std::string_view name) {
  for (size_t object = json::skip_blanks(record, 0); record[object] == '{';) {
    if (const json::Member whole = json::member_named(record, object, name); whole.exists) {
      return json::value_at(record, whole.value);
    }
    const size_t dot = name.find('.');
    const json::Member outer = json::member_named(record, object, name.substr(0, dot));
    if (!outer.exists) {
      break;
    }
    object = outer.value;
    name.remove_prefix(dot + 1);
  }
  return {};
}

std::string text_of_field(std::string_view record, const std::string& name) {
  const std::string_view value = field_in(record, name);
  if (value.empty() || value == "null" || value == "\"\"") {
    throw BadRecord("the key needs the field \"" + name + "\", which is missing or empty");
  }
  if (value.find_first_not_of("-0123456789") == std::string_view::npos) {
    return std::string(value);
  }
  const std::optional<std::string> text =
      value.starts_with('"') ? json::unescape(value.substr(1, value.size() - 2)) : std::nullopt;
  if (!text) {
    throw BadRecord("the key needs the field \"" + name + "\" to be text or a whole number");
  }
  return *text;
}

}  // namespace

KeyTemplate::KeyTemplate(std::string_view text) {
  while (!text.empty()) {
    const size_t start = std::min(text.find_first_of("%#"), text.size());
    parts_.push_back({Part::Kind::text, std::string(text.substr(0, start))});
    if (start == text.size()) {
      break;
    }
    const std::string mark(1, text[start]);
    const size_t end = text.find(mark, start + 1);
    if (end == std::string_view::npos) {
      throw std::runtime_error("--key has a " + mark + " that is not closed; double it to keep it");
    }
    const std::string_view name = text.substr(start + 1, end - start - 1);
    if (name.empty()) {
      parts_.push_back({Part::Kind::text, mark});
    } else {
      parts_.push_back(mark == "%" ? Part{Part::Kind::field, std::string(name)} : counter_in(name));
    }
    text.remove_prefix(end + 1);
  }
  if (std::ranges::all_of(parts_, [](const Part& part) { return part.kind == Part::Kind::text; })) {
    throw std::runtime_error("--key needs a %FIELD% or #MONO_INCR#, as in user::%id%");
  }
}

KeyTemplate::Part KeyTemplate::counter_in(std::string_view name) {
  constexpr std::string_view opening = "MONO_INCR[";
  std::optional<int64_t> start;
  if (name == "MONO_INCR") {
    start = 1;
  } else if (name.starts_with(opening) && name.ends_with(']')) {
    start =
        storage::number_in<int64_t>(name.substr(opening.size(), name.size() - opening.size() - 1));
  }
  if (start.value_or(-1) < 0) {
    throw std::runtime_error("--key has #" + std::string(name) +
                             "#, but knows only #MONO_INCR# and #MONO_INCR[START]#");
  }
  return {.kind = Part::Kind::counter, .start = static_cast<uint64_t>(*start)};
}

std::string KeyTemplate::key_for(std::string_view record, uint64_t index) const {
  std::string key;
  for (const Part& part : parts_) {
    if (part.kind == Part::Kind::text) {
      key += part.text;
    } else if (part.kind == Part::Kind::field) {
      key += text_of_field(record, part.text);
    } else {
      key += std::to_string(part.start + index);
    }
  }
  return key;
}

std::string KeyTemplate::example() const {
  std::string key;
  for (const Part& part : parts_) {
    key += part.kind == Part::Kind::text ? part.text : "1";
  }
  return key;
}

std::vector<std::string> KeyTemplate::fields() const {
  std::vector<std::string> names;
  for (const Part& part : parts_) {
    if (part.kind == Part::Kind::field) {
      names.push_back(part.text);
    }
  }
  return names;
}

}  // namespace saekin::cli
