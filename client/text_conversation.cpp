#include "client/text_conversation.h"

#include <fmt/format.h>

#include "client/errors.h"
#include "protocol/text/reply.h"

namespace saekin::client {

using protocol::text::line_end;

namespace {

constexpr std::string_view login_is_needed = "CLIENT_ERROR unauthenticated";

}  // namespace

TextConversation::TextConversation(const Target& target) : connection_(target) {
  if (!target.user.empty()) {
    log_in(target);
  }
}

void TextConversation::send_line(std::string_view text) {
  connection_.send(std::string(text).append(line_end));
}

std::string TextConversation::receive_line() {
  protocol::Buffer& input = connection_.input();
  while (input.view().find('\n') == std::string_view::npos) {
    if (input.size() > line_bytes_max) {
      reject_reply(input.view());
    }
    connection_.receive();
  }
  std::string line(input.view().substr(0, input.view().find('\n')));
  input.consume(line.size() + 1);
  if (line.ends_with('\r')) {
    line.pop_back();
  }
  if (line == login_is_needed) {
    reject_reply(line);
  }
  return line;
}

std::string TextConversation::receive_data(size_t bytes) {
  if (bytes > reply_bytes_max) {
    throw ConnectionError(fmt::format(
        "the server has sent a value of {} bytes, and the limit is {}", bytes, reply_bytes_max));
  }
  protocol::Buffer& input = connection_.input();
  while (input.size() < bytes + line_end.size()) {
    connection_.receive();
  }
  if (!input.view().substr(bytes).starts_with(line_end)) {
    reject_reply({});
  }
  std::string data(input.view().substr(0, bytes));
  input.consume(bytes + line_end.size());
  return data;
}

// A login looks like a set, so a server without users would store the password as an item. An
// incomplete command, which always gets one line of error, shows first whether a login is wanted.
void TextConversation::log_in(const Target& target) {
  send_line("touch");
  protocol::Buffer& input = connection_.input();
  while (!input.view().ends_with('\n') && input.size() <= line_bytes_max) {
    connection_.receive();
  }
  const bool is_wanted = input.view().starts_with(login_is_needed);
  input.clear();
  if (!is_wanted) {
    return;
  }
  const std::string login = target.user + ' ' + target.password;
  send_line(fmt::format("set login 0 0 {}{}{}", login.size(), line_end, login));
  if (receive_line() != "STORED") {
    throw ConnectionError("the server rejects the user or the password");
  }
}

}  // namespace saekin::client
