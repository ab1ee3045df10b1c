#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "client/connection.h"
#include "client/target.h"

namespace saekin::client {

// A blocking client for the text protocol. Its members throw what Connection throws.
class TextConversation {
 public:
  static constexpr size_t line_bytes_max = size_t{64} * 1024;

  // Connects, and logs in if the target has a user.
  explicit TextConversation(const Target& target);

  // Sends the text, followed by CRLF.
  void send_line(std::string_view text);
  // Returns the next line without its end, which is CRLF or LF.
  std::string receive_line();
  // Returns the data that follows a line, and skips the CRLF after it.
  std::string receive_data(size_t bytes);

 private:
  void log_in(const Target& target);

  Connection connection_;
};

}  // namespace saekin::client
