#include "server/dialects/session.h"

#include <algorithm>

#include "server/dialects/management/dialect.h"

namespace saekin::server {

Progress Session::serve(std::string_view input, ParseSpace& space, Context& context,
                        protocol::Buffer& output, Access access) {
  const std::unique_lock turn = context.executor.begin_turn(principal_, access);
  if (std::holds_alternative<std::monostate>(dialect_)) {
    const std::optional<bool> is_http = starts_as_http(input);
    if (!is_http) {
      return {};
    }
    if (!choose_dialect(input, *is_http, context)) {
      return {.pause = Pause::finished, .complaint = "its protocol is not the one that -B allows"};
    }
  }

  Progress progress = serve_dialect(input, space, context, output);
  const size_t next_request = progress.consumed_bytes;
  progress.consumed_bytes = std::min(next_request, input.size());
  bytes_to_skip_ = next_request - progress.consumed_bytes;
  return progress;
}

// Returns false if the options forbid the client's protocol. HTTP belongs to Couchbase's.
bool Session::choose_dialect(std::string_view input, bool is_http, const Context& context) {
  const bool is_binary = input.starts_with(static_cast<char>(protocol::binary::Magic::request));
  if (context.options.protocols == (is_binary || is_http ? Protocols::text : Protocols::binary)) {
    return false;
  }
  principal_.is_admitted = !context.credentials.requires_login();
  if (is_binary) {
    dialect_.emplace<BinaryDialect>();
  } else if (is_http) {
    dialect_.emplace<Http>();
  } else {
    dialect_.emplace<TextDialect>();
  }
  return true;
}

Progress Session::serve_dialect(std::string_view input, ParseSpace& space, Context& context,
                                protocol::Buffer& output) {
  if (auto* const binary = std::get_if<BinaryDialect>(&dialect_)) {
    const Progress progress =
        serve_requests(*binary, input, bytes_to_skip_, space.binary, context, output);
    if (binary->has_met_hello()) {
      dialect_.emplace<CouchbaseDialect>(listener_info_);
    }
    return progress;
  }
  if (auto* const couchbase = std::get_if<CouchbaseDialect>(&dialect_)) {
    const Progress progress =
        serve_requests(*couchbase, input, bytes_to_skip_, space.couchbase, context, output);
    couchbase->end_turn(context.bucket);
    return progress;
  }
  if (std::holds_alternative<Http>(dialect_)) {
    return serve_management(input, listener_info_, context, output);
  }

  auto& text = std::get<TextDialect>(dialect_);
  if (text.continue_reply(context, output)) {
    return {bytes_to_skip_, Pause::turn_over};
  }
  return serve_requests(text, input, bytes_to_skip_, space.text, context, output);
}

}  // namespace saekin::server
