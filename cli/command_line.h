#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/remote/server.h"

namespace saekin::cli {

struct Invocation {
  Server server;
  std::string password_file;
  std::string source_password_file;  // This is for the source of a copy.
  std::optional<Command> command;
};

// If the arguments ask for the help or the version, prints that and returns nothing. Throws
// std::exception with a one-line message. At the prompt, the options for connecting are rejected.
std::optional<Invocation> parse_arguments(std::vector<std::string> arguments, bool is_in_prompt);

// Returns the commands and the long options that may follow these words at the prompt.
std::vector<std::string> words_that_may_follow(const std::vector<std::string>& words);

}  // namespace saekin::cli
