#pragma once

#include <string>
#include <vector>

#include "server/setup/option_table.h"

namespace saekin::server {

// Replaces each -o list with the settings that it stands for. The names of those that have no
// effect here go to `ignored`. Throws std::runtime_error on one that is unknown or unsupported.
std::vector<Setting> expand_extended(const std::vector<Setting>& settings,
                                     std::vector<std::string>& ignored);

}  // namespace saekin::server
