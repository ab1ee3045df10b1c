#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace saekin::cli {

// Splits a line of the prompt at white space. A word that starts with { or [ is JSON, and is taken
// as it is, up to the matching bracket. A word in 'single quotes' is literal, and one in "double
// quotes" has JSON's escapes. Throws std::invalid_argument if a bracket or a quote is not closed.
std::vector<std::string> split_into_words(std::string_view line);

}  // namespace saekin::cli
