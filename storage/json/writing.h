#pragma once

#include <string>
#include <string_view>

namespace saekin::storage::json {

// Appends the text as a JSON string. The text must be UTF-8.
void append_string(std::string& json, std::string_view text);
// If this returns false, quotes around the text make it a JSON string.
bool needs_escape(std::string_view text);

}  // namespace saekin::storage::json
