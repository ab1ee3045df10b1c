#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "protocol/buffer.h"
#include "protocol/text/request.h"
#include "server/dialects/context.h"
#include "server/dialects/text/exchange.h"
#include "server/dialects/text/long_reply.h"
#include "server/dialects/turn.h"

namespace saekin::server {

// memcached's text and meta protocols. serve_loop.h explains the members. Until it is admitted, a
// client may only log in.
class TextDialect {
 public:
  using Request = protocol::text::Request;

  Request parse(std::string_view input, const Request* previous, const Executor& executor) const;
  static storage::Key key_of(const Request& request, const Executor& executor) {
    return executor.key(request.key);
  }
  static std::string_view name_of(const Request& request);
  static size_t bytes_of(const Request& request) { return request.bytes; }
  static bool is_incomplete(const Request& request);
  static bool allows_read_ahead(const Request& request);
  Served run(const Request& request, const storage::Key& key, Context& context,
             protocol::Buffer& output);

  // Writes the next part of a long reply, if one is in progress. Returns true if there is more to
  // come. No request may run until the reply has ended.
  bool continue_reply(Context& context, protocol::Buffer& output);

 private:
  void dispatch(const TextExchange& exchange, const storage::Key& key);

  protocol::text::ParserState parser_state_;
  storage::Refusal get_refusal_;
  std::unique_ptr<LongReply> long_reply_;
};

}  // namespace saekin::server
