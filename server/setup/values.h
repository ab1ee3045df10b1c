// Reads the values of options. Each function throws std::invalid_argument, which quotes the text
// and says what was expected.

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
// Octal.
uint32_t parse_permissions(std::string_view text);
// In bytes, from a number of MiB, or a number and m or g.
size_t parse_memory(std::string_view text);
// From a number of bytes, or a number and k or m.
size_t parse_item_limit(std::string_view text);
// true, yes, on or 1; or their opposites.
bool parse_switch(std::string_view text);
// The position of the text among the choices, whatever its letter case.
size_t parse_choice(std::string_view text, std::initializer_list<std::string_view> choices);
// A list of HOST, HOST:PORT, IPV6, [IPV6] or [IPV6]:PORT, each perhaps behind notls:.
std::vector<ListenAddress> parse_addresses(std::string_view text);

}  // namespace saekin::server
