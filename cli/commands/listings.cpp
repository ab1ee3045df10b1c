#include <string>

#include "cli/commands/commands.h"
#include "cli/remote/dump.h"
#include "cli/remote/text_replies.h"

namespace saekin::cli {

ExitCode run(const Context& context, const ListKeys& listing) {
  const auto print_key = [&](const DumpedItem& dumped) {
    if (listing.ends_with_null && !output_is_terminal()) {
      print_exactly(dumped.item.key + '\0');
    } else {
      print_line(dumped.item.key);
    }
  };
  dump(
      context.server.target, {.collection = listing.collection, .prefix = listing.prefix},
      [](const NamedCollection&) {}, print_key);
  return ExitCode::success;
}

ExitCode run(const Context& context, const ShowStats& stats) {
  TextConversation conversation(context.server.target);
  const std::string command =
      stats.group.empty() ? "stats" : "stats " + percent_encoded(stats.group);
  for (const auto& [name, value] : ask_for_stats(conversation, command).all) {
    print_line(std::string(name).append(" ").append(value));
  }
  return ExitCode::success;
}

}  // namespace saekin::cli
