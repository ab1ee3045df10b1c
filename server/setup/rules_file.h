#pragma once

#include <string>
#include <string_view>

#include "storage/schema/schema.h"

namespace saekin::server {

// These two throw std::runtime_error with the file, the line and the cause.
storage::Schema read_rules_file(const std::string& path);
storage::Schema parse_rules(std::string_view contents, const std::string& name);

// Returns a summary such as "1 sequence, 1 record, 2 indexes, 0 kept prefixes". Any other kinds
// of rule that are present follow.
std::string summarise(const storage::Schema& rules);

}  // namespace saekin::server
