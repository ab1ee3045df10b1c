#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace saekin::server {

inline constexpr std::string_view blanks = " \t";

std::string_view trim(std::string_view text);
// The parts between any of the separators, trimmed. Empty ones are left out.
std::vector<std::string> split(std::string_view text, std::string_view separators);
// Of ASCII letters only.
std::string to_lower(std::string_view text);

}  // namespace saekin::server
