// Reads the replies to the text protocol's commands for administrators.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/errors.h"
#include "client/text_conversation.h"
#include "protocol/text/words.h"

namespace saekin::cli {

using client::TextConversation;

// Names and values, in the order in which the server sent them.
struct Stats {
  std::vector<std::pair<std::string, std::string>> all;

  // These two return an empty string and 0 if there is no such name.
  std::string text(std::string_view name) const;
  double number(std::string_view name) const;
  // Returns the statistics whose names have the prefix, with that prefix removed.
  Stats under(std::string_view prefix) const;
};

bool is_error_line(std::string_view line);
// Returns the next line. If it is an error, throws a Failure with the server's words.
std::string receive_answer(TextConversation& conversation);
// Sends a command that is answered by STAT lines.
Stats ask_for_stats(TextConversation& conversation, std::string_view command);
// Does the same, but returns nothing if the server refuses the command or does not know it.
std::optional<Stats> stats_if_offered(TextConversation& conversation, std::string_view command);

// Removes a number from the words of a reply.
template <typename Number>
Number take_number(protocol::text::Words& words) {
  const std::optional<Number> number = protocol::text::to_number<Number>(words.take());
  if (!number) {
    client::reject_reply({});
  }
  return *number;
}

std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace saekin::cli
