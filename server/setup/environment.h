#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/setup/option_table.h"
#include "server/setup/options.h"

namespace saekin::server {

using Environment = std::map<std::string, std::string>;

Environment process_environment();

// The settings in SAEKIN_* variables. Names that match no option go to `unknown`.
std::vector<Setting> read_environment(const Environment& environment,
                                      std::vector<std::string>& unknown);

// The settings that stand behind all others. The Docker image listens widely through this.
std::vector<Setting> read_defaults(const Environment& environment);

// Secrets have variables and no flags, since any user can read a command line.
// Throws std::runtime_error if a login is only half given.
void read_login(const Environment& environment, LoginOptions& login);

}  // namespace saekin::server
