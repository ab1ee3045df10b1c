#pragma once

#include <string>

#include "client/target.h"

namespace saekin::cli {

// The server that the commands talk to. Each command opens its own connections.
struct Server {
  client::Target target;
  std::string bucket = "default";
};

}  // namespace saekin::cli
