#pragma once

#include <string>
#include <vector>

#include "server/setup/option_table.h"

namespace saekin::server {

// Each line is NAME = VALUE, the name of a switch, or flags as in Debian's memcached.conf.
// Throws std::runtime_error, naming the file and the line.
std::vector<Setting> read_config_file(const std::string& path);

}  // namespace saekin::server
