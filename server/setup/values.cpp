#include "server/setup/values.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/setup/strings.h"
#include "storage/engine/config.h"

namespace saekin::server {
namespace {

constexpr size_t kibibyte = 1024;
constexpr size_t gibibyte = 1024 * mebibyte;

[[noreturn]] void expected(std::string_view text, std::string_view what) {
  throw std::invalid_argument(fmt::format("'{}' is not {}", text, what));
}

std::optional<size_t> to_number(std::string_view text, int base = 10) {
  size_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number, base);
  return error == std::errc{} && rest == end ? std::optional(number) : std::nullopt;
}

// Removes a unit such as m, MB or MiB from the end of the text, and returns its size.
std::optional<size_t> take_unit(std::string_view& text) {
  const std::string lower = to_lower(text);
  for (const auto& [letter, bytes] : {std::pair("k", kibibyte), {"m", mebibyte}, {"g", gibibyte}}) {
    for (const char* const ending : {"", "b", "ib"}) {
      if (const std::string unit = std::string(letter) + ending; lower.ends_with(unit)) {
        text.remove_suffix(unit.size());
        return bytes;
      }
    }
  }
  return std::nullopt;
}

// A fraction is rounded down to a whole number of the default unit.
std::optional<size_t> to_bytes(std::string_view text, size_t default_unit, size_t min, size_t max) {
  const size_t unit = take_unit(text).value_or(default_unit);
  double count = 0;
  const auto [rest, error] =
      std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
  const double exact_bytes = count * static_cast<double>(unit);
  const bool is_in_range =
      exact_bytes >= static_cast<double>(min) && exact_bytes <= static_cast<double>(max);
  if (error != std::errc{} || rest != text.end() || !is_in_range) {
    return std::nullopt;
  }
  const auto bytes = static_cast<size_t>(exact_bytes);
  return text.find('.') == std::string_view::npos ? bytes : bytes / default_unit * default_unit;
}

ListenAddress parse_address(std::string_view text) {
  if (text.find("tag[") != std::string::npos || text.find("proto[") != std::string::npos) {
    throw std::invalid_argument("tag[] and proto[] are not supported; -B sets the protocol");
  }
  constexpr std::string_view without_tls = "notls:";
  ListenAddress address{.host = {}, .without_tls = text.starts_with(without_tls)};
  std::string_view host = text.substr(address.without_tls ? without_tls.size() : 0);
  const bool has_port = host.starts_with('[') ? host.find("]:") != std::string::npos
                                              : std::ranges::count(host, ':') == 1;
  if (has_port) {
    address.port = parse_port(host.substr(host.rfind(':') + 1));
    host = host.substr(0, host.rfind(':'));
  }
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  if (host.empty()) {
    expected(text, "an address");
  }
  address.host = host;
  return address;
}

}  // namespace

size_t parse_number(std::string_view text, size_t min, size_t max) {
  const std::optional<size_t> number = to_number(text);
  if (!number || *number < min || *number > max) {
    expected(text, fmt::format("a whole number from {} to {}", min, max));
  }
  return *number;
}

uint16_t parse_port(std::string_view text) {
  return static_cast<uint16_t>(parse_number(text, 0, std::numeric_limits<uint16_t>::max()));
}

uint32_t parse_permissions(std::string_view text) {
  const std::optional<size_t> mode = to_number(text, 8);
  if (!mode || *mode > 0777) {
    expected(text, "an octal mode such as 660");
  }
  return static_cast<uint32_t>(*mode);
}

size_t parse_memory(std::string_view text) {
  const auto bytes = to_bytes(text, mebibyte, storage::memory_bytes_min, storage::memory_bytes_max);
  if (!bytes) {
    expected(text, fmt::format("a whole number of MiB from {} to {}",
                               storage::memory_bytes_min / mebibyte,
                               storage::memory_bytes_max / mebibyte));
  }
  return *bytes;
}

size_t parse_item_limit(std::string_view text) {
  const std::optional<size_t> bytes = to_bytes(text, 1, kibibyte, gibibyte);
  if (!bytes) {
    expected(text, "a size from 1k to 1024m");
  }
  return *bytes;
}

size_t parse_quota(std::string_view text) {
  std::string compact(text);
  std::erase(compact, ' ');
  std::string_view number = compact;
  const auto bytes = to_bytes(compact, 1, kibibyte, storage::memory_bytes_max);
  if (!bytes || !take_unit(number)) {
    expected(text, R"(a size with a unit, such as "500k", "100m" or "2g")");
  }
  return *bytes;
}

bool parse_switch(std::string_view text) {
  return parse_choice(text, {"true", "false", "yes", "no", "on", "off", "1", "0"}) % 2 == 0;
}

size_t parse_choice(std::string_view text, std::initializer_list<std::string_view> choices) {
  const auto* const found = std::ranges::find(choices, to_lower(text));
  if (found == choices.end()) {
    expected(text, fmt::format("one of {}", fmt::join(choices, ", ")));
  }
  return static_cast<size_t>(found - choices.begin());
}

std::vector<ListenAddress> parse_addresses(std::string_view text) {
  std::vector<ListenAddress> addresses;
  for (const std::string& part : split(text, ",")) {
    addresses.push_back(parse_address(part));
  }
  if (addresses.empty()) {
    expected(text, "an address");
  }
  return addresses;
}

std::vector<storage::DeclaredCollection> parse_collections(std::string_view text) {
  std::vector<storage::DeclaredCollection> collections;
  for (const std::string& entry : split(text, ",")) {
    const size_t equals = entry.find('=');
    const auto name = storage::CollectionName::parse(entry.substr(0, equals));
    if (!name) {
      throw std::invalid_argument(fmt::format("{:?}: {}", entry, collection_name_form));
    }
    collections.push_back({*name});
    if (equals != std::string_view::npos) {
      collections.back().max_ttl_seconds = parse_number(entry.substr(equals + 1), 0, INT32_MAX);
    }
  }
  return collections;
}

}  // namespace saekin::server
