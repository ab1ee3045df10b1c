// A folder remembers its rules as lines of text, one for each thing that they promise.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/rules/schema.h"

namespace saekin::storage {

// In byte order. The lines are part of the format on disk.
std::vector<std::string> describe_rules(const Schema& schema);

// Those of `before` that `now` no longer keeps. A kept prefix may give way to any rule with a
// prefix that covers it.
std::vector<std::string> lost_rules(std::span<const std::string> before, const Schema& now);

// Whether these rules let the child at `key` exist only with its record.
bool binds_to_record(std::span<const std::string> rules, std::string_view key);

}  // namespace saekin::storage
