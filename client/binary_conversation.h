#pragma once

#include <cstddef>
#include <string_view>

#include "client/connection.h"
#include "client/target.h"
#include "protocol/binary/frame.h"
#include "protocol/buffer.h"

namespace saekin::client {

struct Reply {
  size_t bytes = 0;  // The reply's size in the input, or 0 if the reply is incomplete.
  protocol::binary::Frame frame{};
};

// Parses the first binary reply in `input`, without matching it to a request. Throws
// ConnectionError if the reply is malformed, or says that a login is needed.
Reply read_any_frame(std::string_view input);

// A blocking client for the binary protocol, which can pipeline requests. Its members throw what
// Connection throws. A reply's views are valid until the next call.
class BinaryConversation {
 public:
  using Frame = protocol::binary::Frame;

  // Connects, and logs in if the target has a user.
  explicit BinaryConversation(const Target& target);

  // The request is sent when enough others have joined it, or when a reply is awaited.
  void queue(const Frame& request);
  Frame receive();
  Frame call(const Frame& request);

  Connection& connection() { return connection_; }

 private:
  void log_in(const Target& target);
  void flush();

  Connection connection_;
  protocol::Buffer output_;
  size_t reply_bytes_ = 0;  // This is the size of the last reply, which is still in the input.
};

}  // namespace saekin::client
