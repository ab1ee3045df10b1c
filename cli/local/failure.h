#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace saekin::cli {

// The program's exit codes. Scripts rely on the numbers.
enum class ExitCode : uint8_t {
  success = 0,
  not_found = 1,
  mistake = 2,  // The command or a local file is at fault.
  refused = 3,
  no_connection = 4,
  inconsistent = 5,  // An export is complete, but the data changed while it was read.
};

// Ends a command. Any other exception, except the client's, counts as a mistake.
struct Failure : std::runtime_error {
  Failure(ExitCode exit_code, const std::string& message)
      : runtime_error(message), code(exit_code) {}

  ExitCode code;
};

}  // namespace saekin::cli
