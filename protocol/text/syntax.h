// Parses the line of each command. request.cpp splits the input into lines and data blocks.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "protocol/text/request.h"

namespace saekin::protocol::text {

Command command_named(std::string_view name);
std::string_view name_of(Command command);

constexpr bool is_get(Command command) {
  return command >= Command::get && command <= Command::gats;
}

// Parses `line`, which has no line terminator, into `request`. The keys of a get are stored in
// `request.arguments`. If the line declares a data length, returns that length, even if the request
// is refused.
std::optional<size_t> read_line(std::string_view line, Request& request);

}  // namespace saekin::protocol::text
