#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/commands/top_screen.h"
#include "cli/local/progress.h"

namespace saekin::cli {
namespace {

// A group that the server has refused once is not asked for again, because it logs each refusal.
Sample take_sample(TextConversation& conversation, const Sample* last) {
  Sample sample{};
  sample.general = ask_for_stats(conversation, "stats");
  sample.time = std::chrono::steady_clock::now();
  for (const auto& [group, name] : {std::pair{&Sample::rules, "rules"},
                                    {&Sample::collections, "collections"},
                                    {&Sample::cluster, "cluster"},
                                    {&Sample::hot_keys, "hotkeys"},
                                    {&Sample::large_keys, "largekeys"},
                                    {&Sample::slow_requests, "slowlog"}}) {
    if (last == nullptr || last->*group) {
      sample.*group = stats_if_offered(conversation, std::string("stats ") + name);
    }
  }
  return sample;
}

// On a terminal, the lines replace the last ones, and what does not fit is cut off.
void draw_screen(std::vector<std::string> lines) {
  constexpr std::string_view clear_and_stop_wrapping = "\x1b[H\x1b[J\x1b[?7l";
  constexpr std::string_view resume_wrapping = "\x1b[?7h";
  const bool is_terminal = output_is_terminal();
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1) {
    lines.resize(std::min<size_t>(lines.size(), size.ws_row - 1));
  }
  print_exactly(is_terminal ? clear_and_stop_wrapping : "");
  for (const std::string& line : lines) {
    print_line(printable(line));
  }
  print_exactly(is_terminal ? resume_wrapping : "\n");
  flush_output();
}

}  // namespace

ExitCode run(const Context& context, const Top& top) {
  TextConversation conversation(context.server.target);
  try {
    Sample before = take_sample(conversation, nullptr);
    for (uint64_t shown = 0; shown < top.count.value_or(UINT64_MAX); ++shown) {
      pause_for(std::chrono::seconds(top.interval_seconds));
      Sample now = take_sample(conversation, &before);
      draw_screen(top_screen(before, now));
      before = std::move(now);
    }
  } catch (const client::Interrupted&) {
    // Ctrl-C is the usual way to leave, and not a failure.
    if (!client::forget_ctrl_c()) {
      throw;
    }
  }
  return ExitCode::success;
}

}  // namespace saekin::cli
