#include "cli/prompt.h"

#include <unistd.h>

#include <utility>

#include "cli/formats/line_reader.h"
#include "cli/line_editor.h"
#include "cli/session.h"
#include "cli/words.h"
#include "client/binary_conversation.h"
#include "client/errors.h"
#include "storage/base/unicode.h"

namespace saekin::cli {
namespace {

bool asks_to_leave(std::string_view line) {
  const std::string_view word = storage::trim_white_space(line);
  return word == "quit" || word == "exit";
}

ExitCode run_line(const Context& context, std::string_view line) {
  return report_failure_of([&] {
    if (storage::trim_white_space(line).starts_with('#')) {
      return ExitCode::success;
    }
    std::vector<std::string> words = split_into_words(line);
    if (!words.empty() && words.front() == "help") {
      words.erase(words.begin());
      words.emplace_back("--help");
    }
    std::optional<Invocation> invocation = parse_arguments(std::move(words), true);
    const bool has_command = invocation && invocation->command;
    return has_command ? run_command(context, std::move(*invocation)) : ExitCode::success;
  });
}

ExitCode run_script(const Context& context) {
  ExitCode outcome = ExitCode::success;
  LineReader lines("-", "");
  for (auto line = lines.next(); line && !asks_to_leave(*line); line = lines.next()) {
    const ExitCode code = run_line(context, *line);
    if (code == ExitCode::not_found) {
      outcome = code;
    } else if (code != ExitCode::success) {
      return code;
    }
  }
  return outcome;
}

// Ctrl-C ends only the current line or command.
void converse(const Context& context) {
  // A wrong address or password is reported at once, and not after the first command.
  client::BinaryConversation(context.server.target)
      .call({.opcode = protocol::binary::Opcode::noop});
  print_line("Connected to " + context.server.target.address() + ". Type help, or press Tab.");
  LineEditor editor;
  while (client::stop_signal == 0) {
    const std::optional<std::string> line = editor.read_line();
    if (!line) {
      print_line("");
    }
    const bool was_interrupted = client::forget_ctrl_c();
    if (line ? asks_to_leave(*line) : !was_interrupted) {
      return;
    }
    run_line(context, line.value_or(""));
    client::forget_ctrl_c();
  }
}

}  // namespace

ExitCode run_prompt(const Server& server) {
  const Context context{server, true};
  if (isatty(STDIN_FILENO) != 1) {
    return run_script(context);
  }
  converse(context);
  return ExitCode::success;
}

}  // namespace saekin::cli
