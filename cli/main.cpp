#include <csignal>
#include <optional>
#include <utility>

#include "cli/command_line.h"
#include "cli/prompt.h"
#include "cli/session.h"
#include "client/errors.h"

namespace {

using namespace saekin::cli;
using saekin::client::stop_signal;

// A signal only sets a flag and ends the current read, so a command can remove its partial files.
void catch_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that is ignored, as under nohup, stays so.
    if (std::signal(signal, SIG_IGN) != SIG_IGN) {
      sigaction(signal, &action, nullptr);
    }
  }
  // A write beyond the file size limit then fails, as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

ExitCode run_program(std::vector<std::string> arguments) {
  std::optional<Invocation> invocation = parse_arguments(std::move(arguments), false);
  if (!invocation) {
    return ExitCode::success;
  }
  complete_login(invocation->server.target, invocation->password_file);
  const Context context{invocation->server};
  return invocation->command ? run_command(context, std::move(*invocation))
                             : run_prompt(context.server);
}

}  // namespace

int main(int argc, char** argv) {
  catch_signals();
  const ExitCode code = report_failure_of([&] { return run_program({argv + 1, argv + argc}); });
  // A shell stops a script only if the program has died of the signal.
  if (const int signal = stop_signal; signal != 0) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  return static_cast<int>(code);
}
