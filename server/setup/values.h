// Parses option values. On invalid input, each function throws std::invalid_argument with a message
// that quotes the text and says what was expected.

#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "server/setup/options.h"

namespace saekin::server {

size_t parse_number(std::string_view text, size_t min, size_t max);
uint16_t parse_port(std::string_view text);
// Parses an octal file mode.
uint32_t parse_permissions(std::string_view text);
// Parses a number of MiB, or a number with a unit such as m, MB or GiB. Returns bytes.
size_t parse_memory(std::string_view text);
// Parses a number of bytes, or a number with a unit such as k, m or MB. Returns bytes.
size_t parse_item_limit(std::string_view text);
// Parses a size that must have a unit, such as 500k, 100m or 2 GiB. Returns bytes.
size_t parse_quota(std::string_view text);
// Accepts true, yes, on or 1, and false, no, off or 0.
bool parse_switch(std::string_view text);
// Returns the index of `text` in `choices`, ignoring letter case.
size_t parse_choice(std::string_view text, std::initializer_list<std::string_view> choices);
// Parses a comma-separated list of HOST, HOST:PORT, IPV6, [IPV6] or [IPV6]:PORT. Each address may
// have the prefix "notls:".
std::vector<ListenAddress> parse_addresses(std::string_view text);

inline constexpr std::string_view collection_name_form =
    "a collection is written scope.collection, as in shop.users. Each part is 1 to 251 of A-Z, "
    "a-z, "
    "0-9, _, - and %, and cannot start with _ or %, except that the scope may be _default";
// Parses a comma-separated list of SCOPE.COLLECTION, each with an optional =SECONDS.
std::vector<storage::DeclaredCollection> parse_collections(std::string_view text);

}  // namespace saekin::server
