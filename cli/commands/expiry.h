#pragma once

#include <cstdint>
#include <ctime>

#include "cli/local/failure.h"

namespace saekin::cli {

// Returns the Unix time at which a lifetime that starts now will end, or 0 if the lifetime is 0.
inline uint32_t expiry_after(uint32_t ttl_seconds) {
  const int64_t expiry = std::time(nullptr) + int64_t{ttl_seconds};
  if (expiry > INT32_MAX && ttl_seconds != 0) {
    throw Failure(ExitCode::mistake, "--ttl is a number of seconds, and must end before 2038");
  }
  return ttl_seconds == 0 ? 0 : static_cast<uint32_t>(expiry);
}

}  // namespace saekin::cli
