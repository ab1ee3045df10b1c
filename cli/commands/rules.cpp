#include <string>

#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/local/file.h"
#include "cli/local/progress.h"
#include "cli/local/value_printer.h"
#include "cli/remote/server_rules.h"
#include "cli/remote/text_replies.h"

namespace saekin::cli {
namespace {

// Returns the id of the change.
std::string start_change(TextConversation& conversation, const ApplyRules& change) {
  constexpr size_t file_bytes_max = size_t{1024} * 1024;
  const std::string options =
      std::string(change.is_dry_run ? " dry-run" : "") + (change.may_drop ? " drop" : "");
  if (change.path.empty()) {
    conversation.send_line("rules reload" + options);
  } else {
    const std::string text = read_whole_file(change.path, file_bytes_max);
    conversation.send_line(fmt::format("rules apply {}{}\r\n{}", text.size(), options, text));
  }
  const std::string line = receive_answer(conversation);
  if (!line.starts_with("OK ")) {
    client::reject_reply(line);
  }
  return line.substr(line.find(' ') + 1);
}

Stats await_change(TextConversation& conversation, const std::string& id) {
  Progress progress("items checked");
  for (;;) {
    Stats status = ask_for_stats(conversation, "rules status");
    if (status.text("id") != id) {
      throw Failure(ExitCode::refused,
                    "another change has followed this one; see rules status and rules show");
    }
    if (status.text("state") != "building") {
      return status;
    }
    progress.update(static_cast<uint64_t>(status.number("checked_items")),
                    static_cast<uint64_t>(status.number("total_items")));
    pause_for(std::chrono::milliseconds(100));
  }
}

std::string outcome_of_change(const Stats& status) {
  const std::string state = status.text("state");
  const std::string memory = status.text("memory_bytes");
  if (state == "none") {
    return "the rules have not been changed since the server started";
  }
  if (state == "building") {
    return fmt::format("building: {} of {} items checked", status.text("checked_items"),
                       status.text("total_items"));
  }
  if (state == "applied") {
    return fmt::format("applied: the new rules use {} more bytes of memory", memory);
  }
  if (state == "checked") {
    return fmt::format("dry run: no violations; the new rules need {} more bytes of memory",
                       memory);
  }
  return state == "unchanged" ? "unchanged: the server has these rules already"
                              : state + ": " + status.text("reason");
}

void print_change(const Stats& status) {
  for (const std::string kind : {"added", "removed"}) {
    for (const auto& [number, rule] : status.under(kind + ':').all) {
      print_line(fmt::format("{} {}", kind == "added" ? "+" : "-", rule));
    }
  }
  const Stats named = status.under("violation:");
  for (const auto& [number, words] : named.all) {
    print_line(words);
  }
  if (const double unnamed = status.number("violations") - static_cast<double>(named.all.size());
      unnamed > 0) {
    print_line(fmt::format("and {:.0f} more violations", unnamed));
  }
  print_line(outcome_of_change(status));
}

}  // namespace

ExitCode run(const Context& context, const ShowRules& /*request*/) {
  print_value(ask_for_catalog(context.server.target));
  context.end_value();
  return ExitCode::success;
}

ExitCode run(const Context& context, const ShowRulesStatus& /*request*/) {
  TextConversation conversation(context.server.target);
  print_change(ask_for_stats(conversation, "rules status"));
  return ExitCode::success;
}

ExitCode run(const Context& context, const ApplyRules& change) {
  context.require_readable(change.path);
  TextConversation conversation(context.server.target);
  const std::string id = start_change(conversation, change);
  try {
    const Stats status = await_change(conversation, id);
    print_change(status);
    return status.text("state") == "refused" ? ExitCode::refused : ExitCode::success;
  } catch (const client::Interrupted&) {
    tell("the server goes on with the change; see rules status");
    throw;
  }
}

}  // namespace saekin::cli
