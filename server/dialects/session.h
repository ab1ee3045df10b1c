#pragma once

#include <string_view>
#include <variant>

#include "protocol/buffer.h"
#include "server/dialects/binary/dialect.h"
#include "server/dialects/context.h"
#include "server/dialects/couchbase/dialect.h"
#include "server/dialects/listener_info.h"
#include "server/dialects/serve_loop.h"
#include "server/dialects/text/dialect.h"

namespace saekin::server {

// The space in which one thread parses requests.
struct ParseSpace {
  ParsedRequests<BinaryDialect::Request> binary;
  ParsedRequests<TextDialect::Request> text;
  ParsedRequests<CouchbaseDialect::Request> couchbase;
};

// One client's stream of requests. Its start chooses the binary or the text dialect or HTTP,
// and a HELLO changes from binary to Couchbase's. A session knows no socket: bytes go in and come
// out.
class Session {
 public:
  explicit Session(const ListenerInfo& listener_info = {}) : listener_info_(listener_info) {}

  // Serves one turn: runs complete requests from the start of `input`, in order, and appends their
  // replies. The caller must offer the input that was not consumed again.
  Progress serve(std::string_view input, ParseSpace& space, Context& context,
                 protocol::Buffer& output, Access access = Access::full);

  const ListenerInfo& listener_info() const { return listener_info_; }

 private:
  struct Http {};

  bool choose_dialect(std::string_view input, bool is_http, const Context& context);
  Progress serve_dialect(std::string_view input, ParseSpace& space, Context& context,
                         protocol::Buffer& output);

  const ListenerInfo listener_info_;
  Principal principal_;
  size_t bytes_to_skip_ = 0;  // This is the rest of a request that was answered before it arrived.
  std::variant<std::monostate, BinaryDialect, TextDialect, CouchbaseDialect, Http> dialect_;
};

}  // namespace saekin::server
