#include "cli/session.h"

#include <unistd.h>

#include <cstdlib>
#include <variant>

#include "cli/local/file.h"
#include "cli/local/terminal.h"
#include "client/errors.h"

namespace saekin::cli {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void complete_password(client::Target& target, const std::string& file) {
  constexpr size_t file_bytes_max = 4096;
  if (target.user.empty() && !file.empty()) {
    throw Failure(ExitCode::mistake, "a password needs a user");
  }
  if (!file.empty()) {
    const std::string text = read_whole_file(file, file_bytes_max);
    const std::string_view lines = without_byte_order_mark(text);
    target.password = lines.substr(0, lines.find_first_of("\r\n"));
  } else if (!target.user.empty() && target.password.empty()) {
    const std::string question =
        printable("Password of " + target.user + " at " + target.address() + ": ");
    const char* const answer = isatty(STDIN_FILENO) == 1 ? getpass(question.c_str()) : nullptr;
    client::throw_if_interrupted();
    if (answer == nullptr) {
      throw Failure(ExitCode::mistake, "there is no password for " + target.user + "; see --help");
    }
    target.password = answer;
  }
}

}  // namespace

void complete_login(client::Target& target, const std::string& password_file) {
  if (target.user.empty()) {
    target.user = variable("SAEKIN_USER");
  }
  target.password = variable("SAEKIN_PASSWORD");
  complete_password(target, password_file);
}

ExitCode run_command(const Context& context, Invocation invocation) {
  // The source is another server, so it never gets the password of this one.
  if (Copy* const copy = std::get_if<Copy>(&invocation.command.value())) {
    copy->source.timeout = context.server.target.timeout;
    complete_password(copy->source, invocation.source_password_file);
  }
  return std::visit([&](const auto& command) { return run(context, command); },
                    *invocation.command);
}

ExitCode report_failure_of(const std::function<ExitCode()>& job) {
  const auto report = [](const std::exception& error, ExitCode code) {
    tell(std::string("saekin-cli: ") + error.what());
    return code;
  };
  try {
    const ExitCode code = job();
    flush_output();
    return code;
  } catch (const Failure& failure) {
    return report(failure, failure.code);
  } catch (const client::ConnectionError& error) {
    return report(error, ExitCode::no_connection);
  } catch (const std::exception& error) {
    return report(error, ExitCode::mistake);
  }
}

}  // namespace saekin::cli
