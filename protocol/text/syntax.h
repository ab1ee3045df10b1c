// What each command's line holds. Finding the lines and their data is left to request.cpp.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "protocol/text/request.h"

namespace saekin::protocol::text {

Command command_named(std::string_view name);

constexpr bool is_get(Command command) {
  return command >= Command::get && command <= Command::gats;
}

// Fills in the request from a line without its end. A get's keys are left in its arguments.
// Returns the length of the data that follows the line, if it names one, even when it is refused.
std::optional<size_t> read_line(std::string_view line, Request& request);

}  // namespace saekin::protocol::text
