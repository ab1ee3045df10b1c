#include "server/setup/key_claims.h"

#include <algorithm>
#include <cctype>

#include "storage/base/key.h"

namespace saekin::server {
namespace {

constexpr size_t claims_max = 256;

void check_text(const TomlText& value, std::string_view noun, size_t bytes_max) {
  const std::string& text = value.get();
  if (text.empty() || text.size() > bytes_max) {
    fail_at(value.source(),
            fmt::format("a {} takes 1 to {} bytes, and this has {}", noun, bytes_max, text.size()));
  }
  if (has_blank_or_control(text)) {
    fail_at(value.source(), fmt::format("a {} cannot hold a blank or a control character", noun));
  }
}

void check_lookup_with_options(const TomlText& value, bool may_hold_id) {
  check_text(value, "lookup", storage::prefix_bytes_max);
  const std::string& text = value.get();
  if (text.find('?') != std::string::npos) {
    fail_at(value.source(), "this lookup cannot hold a ?, because its options follow one");
  }
  const size_t id_at = text.find(storage::id_placeholder);
  if (id_at != std::string::npos && !may_hold_id) {
    fail_at(value.source(),
            "only a lookup whose group is the field of a [[record.reference]] can hold {}");
  }
  if (id_at != text.rfind(storage::id_placeholder)) {
    fail_at(value.source(), "a lookup can hold only one {}");
  }
}

}  // namespace

bool has_blank_or_control(const std::string& text) {
  return std::ranges::any_of(text, [](uint8_t byte) { return byte <= ' ' || byte == 0x7f; });
}

KeyClaims::KeyClaims(std::string collection)
    : collection_(std::move(collection)),
      claims_{{.text = std::string(storage::page_prefix),
               .shape = Shape::prefix,
               .origin = "the server's own"}},
      names_{std::string(storage::page_prefix)} {}

std::string KeyClaims::add_prefix(const TomlText& text) {
  check_text(text, "prefix", storage::prefix_bytes_max);
  return add({text.get(), Shape::prefix}, text.source());
}

std::string KeyClaims::add_key(const TomlText& text) {
  check_text(text, "key", storage::key_bytes_max);
  return add({text.get(), Shape::key}, text.source());
}

void KeyClaims::add_bare_ids(bool are_digits, const toml::source_region& source) {
  add({"", are_digits ? Shape::prefix : Shape::without_colon}, source);
}

std::string KeyClaims::add_key_with_options(const TomlText& text) {
  check_lookup_with_options(text, /*may_hold_id=*/false);
  return add({text.get(), Shape::key_with_options}, text.source());
}

std::string KeyClaims::add_lookup_of_groups(const TomlText& text,
                                            const storage::RecordSchema* target) {
  check_lookup_with_options(text, /*may_hold_id=*/target != nullptr);
  Claim claim{text.get(), Shape::prefix};
  const size_t id_at = claim.text.find(storage::id_placeholder);
  if (target != nullptr && id_at != std::string::npos) {
    const std::string children_start =
        fmt::format("{}{}{}", target->prefix, storage::id_placeholder, storage::child_separator);
    claim.start.resize(id_at);
    claim.has_id = true;
    claim.is_among_children = target->collection == collection_ &&
                              claim.text.starts_with(children_start) &&
                              claim.text != children_start;
    if (claim.start.empty() && !target->has_digit_ids) {
      fail_at(text.source(),
              fmt::format("this lookup could claim keys of any other rule; start it with text, as "
                          "in \"{}{}\"",
                          target->prefix, claim.text));
    }
  }
  return add(std::move(claim), text.source());
}

void KeyClaims::add_name(const std::string& name, const toml::source_region& source) {
  if (!names_.insert(name).second) {
    fail_at(
        source,
        fmt::format(
            R"(two rules are named "{}"; a record needs a name that no other rule has as its name, prefix or lookup)",
            name));
  }
}

// Whether a key that starts as `other` does could be one of this claim's.
bool KeyClaims::Claim::covers(const Claim& other) const {
  if (shape == Shape::without_colon || other.shape == Shape::without_colon) {
    return text.find(':') == std::string::npos && other.text.find(':') == std::string::npos;
  }
  if (shape != Shape::prefix) {
    return other.start == start ||
           (shape == Shape::key_with_options && other.start.starts_with(start + '?'));
  }
  const bool starts_with_digit =
      other.start.empty() || std::isdigit(static_cast<uint8_t>(other.start.front())) != 0;
  return start.empty() ? starts_with_digit : other.start.starts_with(start);
}

bool KeyClaims::Claim::overlaps(const Claim& other) const {
  // Two such lookups meet only if the longer end is the shorter one after a part of an id.
  if (has_id && other.has_id && start == other.start) {
    const size_t end_at = start.size() + storage::id_placeholder.size();
    const bool is_longer = text.size() > other.text.size();
    const std::string longer = (is_longer ? text : other.text).substr(end_at);
    const std::string shorter = (is_longer ? other.text : text).substr(end_at);
    return longer.ends_with(shorter) && longer.find(':') >= longer.size() - shorter.size();
  }
  // The record has already claimed all the keys of its children.
  if (is_among_children || other.is_among_children) {
    return false;
  }
  return covers(other) || other.covers(*this);
}

std::string KeyClaims::add(Claim claim, const toml::source_region& source) {
  claim.origin = fmt::format("line {}", source.begin.line);
  for (const Claim& other : claims_) {
    if (!claim.overlaps(other)) {
      continue;
    }
    std::string_view cure;
    if (claim.shape == Shape::without_colon || other.shape == Shape::without_colon) {
      cure = ". Beside records without a prefix, every other key needs a colon, as in email::";
    } else if (claim.start.empty() || other.start.empty()) {
      cure = ". Beside bare ids, nothing else may start with a digit";
    }
    fail_at(source, fmt::format(R"("{}" and "{}" ({}) could claim the same key{})", claim.text,
                                other.text, other.origin, cure));
  }
  if (claims_.size() > claims_max) {
    fail_at(source, fmt::format("at most {} keys and prefixes are allowed", claims_max));
  }
  add_name(claim.text, source);
  return claims_.emplace_back(std::move(claim)).text;
}

}  // namespace saekin::server
