// A key may hold any byte, and a line may not. These are the ways around that.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "protocol/buffer.h"

namespace saekin::protocol::text {

// Whether the key can stand in a line as it is.
bool is_one_word(std::string_view key);

void write_base64(Buffer& output, std::string_view key);
// Nothing unless `word` is padded base64 and nothing else.
std::optional<std::string> read_base64(std::string_view word);

// As in a URI: all but letters, digits and -._~ become %XX.
void write_percent_encoded(Buffer& output, std::string_view key);

}  // namespace saekin::protocol::text
