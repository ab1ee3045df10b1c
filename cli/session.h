// Connects the parsed arguments to the commands, for both the command line and the prompt.

#pragma once

#include <functional>
#include <string>

#include "cli/command_line.h"
#include "cli/commands/context.h"
#include "cli/local/failure.h"

namespace saekin::cli {

// Completes the login with SAEKIN_USER, and with a password from the file, from SAEKIN_PASSWORD or
// from the terminal.
void complete_login(client::Target& target, const std::string& password_file);

// The invocation must have a command.
ExitCode run_command(const Context& context, Invocation invocation);

// Runs the job. If it throws, this prints the message and returns the matching exit code.
ExitCode report_failure_of(const std::function<ExitCode()>& job);

}  // namespace saekin::cli
