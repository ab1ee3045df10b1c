#pragma once

#include <string>
#include <string_view>

#include "storage/base/text_list.h"

namespace saekin::storage::json {

// Appends the text as a JSON string. The text must be UTF-8.
void append_string(std::string& json, std::string_view text);
// Appends the texts as JSON strings, with commas between them.
void append_strings(std::string& json, const TextList& texts);

}  // namespace saekin::storage::json
