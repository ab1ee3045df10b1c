#pragma once

#include <string>

#include "cli/local/failure.h"
#include "cli/local/terminal.h"
#include "cli/remote/server.h"

namespace saekin::cli {

// What a command needs besides its arguments.
struct Context {
  Server server;
  bool is_in_prompt = false;

  // Throws a Failure if the path is "-" at the prompt, where standard input holds the commands.
  void require_readable(const std::string& path) const {
    if (is_in_prompt && path == "-") {
      throw Failure(ExitCode::mistake, "at the prompt, give the value or the name of a file");
    }
  }

  // Prints a newline, unless the value is all the output and must reach a pipe exactly.
  void end_value() const { print_exactly(is_in_prompt || output_is_terminal() ? "\n" : ""); }
};

}  // namespace saekin::cli
