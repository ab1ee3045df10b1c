#include "storage/json/text.h"

#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>

#include <nlohmann/json.hpp>

#include "storage/base/unicode.h"

namespace saekin::storage::json {
namespace {

bool is_blank(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

bool needs_no_escape(char letter) {
  return static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\';
}

// A quote is escaped if an odd number of backslashes come before it.
size_t end_of_string(std::string_view text, size_t opening) {
  // Most strings are short, and a loop ends them sooner than a call of memchr.
  constexpr size_t short_bytes_max = 16;
  size_t at = opening + 1;
  for (; at <= opening + short_bytes_max && text[at] != '\\'; ++at) {
    if (text[at] == '"') {
      return at + 1;
    }
  }
  for (size_t quote = text.find('"', at);; quote = text.find('"', quote + 1)) {
    const size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) {
      return quote + 1;
    }
  }
}

size_t end_of_word(std::string_view text, size_t at) {
  while (at < text.size() && text[at] != ',' && text[at] != '}' && text[at] != ']' &&
         !is_blank(text[at])) {
    ++at;
  }
  return at;
}

// Removes the escape at the start of `spelling`, and returns its character or UTF-16 code unit.
int32_t take_escape(std::string_view& spelling) {
  constexpr std::string_view letters = "\"\\/bfnrt";
  constexpr std::string_view characters = "\"\\/\b\f\n\r\t";
  constexpr int hex = 16;
  const std::string_view escape = spelling.substr(0, spelling[1] == 'u' ? 6 : 2);
  spelling.remove_prefix(escape.size());
  if (escape[1] != 'u') {
    return characters[letters.find(escape[1])];
  }
  int32_t unit = 0;
  std::from_chars(escape.begin() + 2, escape.end(), unit, hex);
  return unit;
}

// Whether a name from valid JSON decodes to `name`. Python escapes every name that is not ASCII,
// and a parser would take ten times as long for each.
[[gnu::noinline]] bool spells(std::string_view spelling, std::string_view name) {
  constexpr int32_t high_surrogates = 0xd800;
  constexpr int32_t low_surrogates = 0xdc00;
  constexpr int32_t surrogates_of_a_kind = 0x400;
  constexpr int32_t first_paired_character = 0x10000;
  while (!spelling.empty()) {
    std::array<char, 4> bytes{spelling.front()};
    size_t size = 1;
    if (spelling.front() != '\\') {
      spelling.remove_prefix(1);
    } else {
      int32_t code = take_escape(spelling);
      if (code >= high_surrogates && code < low_surrogates && spelling.starts_with("\\u")) {
        const int32_t low = take_escape(spelling) - low_surrogates;
        if (low < 0 || low >= surrogates_of_a_kind) {
          return false;
        }
        code = first_paired_character + (code - high_surrogates) * surrogates_of_a_kind + low;
      }
      size =
          static_cast<size_t>(utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(bytes.data())));
    }
    if (!name.starts_with(std::string_view(bytes.data(), size))) {
      return false;
    }
    name.remove_prefix(size);
  }
  return name.empty();
}

// Reads the member that follows `member.after_previous`, and fills in the remaining fields.
Member read_member(std::string_view text, Member member) {
  member.start = skip_blanks(text, member.after_previous);
  member.exists = text[member.start] != '}' && text[member.start] != ']';
  if (text[member.start] == ',') {
    member.start = skip_blanks(text, member.start + 1);
  }
  member.value = member.start;
  if (member.exists && member.has_name) {
    const size_t name_end = end_of_string(text, member.start);
    member.name_spelling = text.substr(member.start + 1, name_end - member.start - 2);
    const size_t colon = skip_blanks(text, name_end);
    member.value = skip_blanks(text, colon + 1);
  }
  return member;
}

}  // namespace

size_t skip_blanks(std::string_view text, size_t at) {
  while (at < text.size() && is_blank(text[at])) {
    ++at;
  }
  return at;
}

Extent measure(std::string_view text, size_t at) {
  if (!is_container(text[at])) {
    return {.end = text[at] == '"' ? end_of_string(text, at) : end_of_word(text, at), .depth = 0};
  }
  size_t depth = 0;
  size_t deepest = 0;
  do {
    const char letter = text[at];
    if (is_container(letter)) {
      deepest = std::max(deepest, ++depth);
    } else if (letter == '}' || letter == ']') {
      --depth;
    }
    at = letter == '"' ? end_of_string(text, at) : at + 1;
  } while (depth != 0);
  return {.end = at, .depth = deepest};
}

[[gnu::noinline]] std::optional<std::string> unescape(std::string_view spelling) {
  const bool is_ascii = std::ranges::all_of(spelling, absl::ascii_isascii);
  if (std::ranges::all_of(spelling, needs_no_escape) && (is_ascii || is_utf8(spelling))) {
    return std::string(spelling);
  }
  if (spelling.find('\0') != std::string_view::npos) {
    return std::nullopt;  // The parser would treat the zero byte as the end of the input.
  }
  const auto parsed = nlohmann::json::parse('"' + std::string(spelling) + '"', nullptr, false);
  return parsed.is_string() ? std::optional(parsed.get<std::string>()) : std::nullopt;
}

bool Member::is_named(std::string_view name) const {
  // An escape sequence is always longer than the character that it encodes.
  if (name_spelling.size() <= name.size()) {
    return name_spelling == name && name.find('\\') == std::string_view::npos;
  }
  return name_spelling.find('\\') != std::string_view::npos && spells(name_spelling, name);
}

Member first_member(std::string_view text, size_t container) {
  return read_member(text, {.has_name = text[container] == '{', .after_previous = container + 1});
}

Member next_member(std::string_view text, const Member& member) {
  return member_after(text, member, measure(text, member.value).end);
}

Member member_after(std::string_view text, const Member& member, size_t value_end) {
  return read_member(
      text, {.has_name = member.has_name, .index = member.index + 1, .after_previous = value_end});
}

// One request can pass millions of members. Without the calls, each takes a tenth of the time.
[[gnu::flatten]] Member member_at(std::string_view text, size_t container, size_t index) {
  Member member = first_member(text, container);
  while (member.exists && member.index != index) {
    member = next_member(text, member);
  }
  return member;
}

[[gnu::flatten]] Member member_named(std::string_view text, size_t container,
                                     std::string_view name) {
  Member member = first_member(text, container);
  while (member.exists && !member.is_named(name)) {
    member = next_member(text, member);
  }
  return member;
}

Member end_of_members(std::string_view text, size_t container) {
  return member_at(text, container, std::numeric_limits<size_t>::max());
}

}  // namespace saekin::storage::json
