#pragma once

#include <cstdlib>
#include <exception>

#include <spdlog/spdlog.h>

namespace saekin::server {

// After a failed write or sync, what the disk holds is unknown, and a second try may report a
// success that is false. So the process ends there, with no further reply.
auto or_exit(auto disk_work) {
  try {
    return disk_work();
  } catch (const std::exception& error) {
    spdlog::critical("{}. Stopping, since writes can no longer be kept", error.what());
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace saekin::server
