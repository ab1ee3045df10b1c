#include "cli/remote/text_replies.h"

#include <algorithm>

#include "cli/local/failure.h"
#include "protocol/text/key_spelling.h"
#include "storage/base/numbers.h"
#include "storage/schema/field_text.h"

namespace saekin::cli {

std::string Stats::text(std::string_view name) const {
  const auto found =
      std::ranges::find_if(all, [&](const auto& stat) { return stat.first == name; });
  return found != all.end() ? found->second : "";
}

double Stats::number(std::string_view name) const {
  return storage::number_in<double>(text(name)).value_or(0);
}

Stats Stats::under(std::string_view prefix) const {
  Stats found;
  for (const auto& [name, value] : all) {
    if (name.starts_with(prefix)) {
      found.all.emplace_back(name.substr(prefix.size()), value);
    }
  }
  return found;
}

bool is_error_line(std::string_view line) {
  return line.starts_with("ERROR") || line.starts_with("CLIENT_ERROR ") ||
         line.starts_with("SERVER_ERROR ");
}

std::string receive_answer(TextConversation& conversation) {
  std::string line = conversation.receive_line();
  if (!is_error_line(line)) {
    return line;
  }
  if (line.starts_with("ERROR Too many")) {
    client::reject_reply(line);
  }
  throw Failure(ExitCode::refused, line == "ERROR" ? "the server does not have this command"
                                                   : line.substr(line.find(' ') + 1));
}

Stats ask_for_stats(TextConversation& conversation, std::string_view command) {
  constexpr size_t stats_max = 100'000;
  conversation.send_line(command);
  Stats stats;
  for (;;) {
    const std::string line = receive_answer(conversation);
    if (line == "END" || line == "RESET") {
      return stats;
    }
    protocol::text::Words words(line);
    if (words.take() != "STAT" || stats.all.size() == stats_max) {
      client::reject_reply(line);
    }
    const std::string_view name = words.take();
    stats.all.emplace_back(name, words.rest());
  }
}

std::optional<Stats> stats_if_offered(TextConversation& conversation, std::string_view command) {
  try {
    return ask_for_stats(conversation, command);
  } catch (const Failure&) {
    return std::nullopt;
  }
}

std::string percent_encoded(std::string_view text) {
  protocol::Buffer encoded;
  protocol::text::write_percent_encoded(encoded, text);
  return std::string(encoded.view());
}

std::string percent_decoded(std::string_view text) {
  return storage::percent_decode(text).value_or(std::string(text));
}

}  // namespace saekin::cli
