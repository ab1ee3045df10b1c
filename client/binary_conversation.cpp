#include "client/binary_conversation.h"

#include <string>
#include <utility>

#include "client/errors.h"

namespace saekin::client {

namespace binary = protocol::binary;

Reply read_any_frame(std::string_view input) {
  if (input.size() < binary::header_bytes) {
    return {};
  }
  const binary::Frame header = binary::read_header(input.data());
  const binary::Lengths lengths = binary::read_lengths(input.data());
  if (header.magic != binary::Magic::reply || !lengths.consistent() ||
      lengths.body > reply_bytes_max) {
    reject_reply(input);
  }
  if (header.status == binary::Status::auth_failure) {
    throw ConnectionError(header.opcode == binary::Opcode::sasl_auth
                              ? "the server rejects the user or the password"
                              : "the server wants a login");
  }
  if (input.size() < lengths.frame()) {
    return {};
  }
  return {lengths.frame(), binary::read_frame(input.data(), lengths)};
}

BinaryConversation::BinaryConversation(const Target& target) : connection_(target) {
  if (!target.user.empty()) {
    log_in(target);
  }
}

void BinaryConversation::queue(const Frame& request) {
  constexpr size_t send_bytes_min = size_t{64} * 1024;
  write_frame(output_, request);
  if (output_.size() >= send_bytes_min) {
    flush();
  }
}

binary::Frame BinaryConversation::receive() {
  connection_.input().consume(std::exchange(reply_bytes_, 0));
  for (;;) {
    const Reply reply = read_any_frame(connection_.input().view());
    if (reply.bytes != 0) {
      reply_bytes_ = reply.bytes;
      return reply.frame;
    }
    // Sending may receive the reply too, so the input is parsed again before any wait.
    output_.empty() ? connection_.receive() : flush();
  }
}

binary::Frame BinaryConversation::call(const Frame& request) {
  queue(request);
  return receive();
}

// A server without users does not know the command, and serves the connection anyway.
void BinaryConversation::log_in(const Target& target) {
  const std::string plain = '\0' + target.user + '\0' + target.password;
  call({.opcode = binary::Opcode::sasl_auth, .key = "PLAIN", .value = plain});
}

void BinaryConversation::flush() {
  connection_.send(output_.view());
  output_.clear();
}

}  // namespace saekin::client
