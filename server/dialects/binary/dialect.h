#pragma once

#include <cstddef>
#include <string_view>

#include "protocol/binary/request.h"
#include "protocol/buffer.h"
#include "server/dialects/context.h"
#include "server/dialects/turn.h"

namespace saekin::server {

// memcached's binary protocol. serve_loop.h explains the members. Until it is admitted, a client
// may only log in and ask for the version.
class BinaryDialect {
 public:
  using Request = protocol::binary::Request;

  static Request parse(std::string_view input, const Request* previous, const Executor& executor);
  static storage::Key key_of(const Request& request, const Executor& executor) {
    return executor.key(request.frame.key);
  }
  static std::string_view name_of(const Request& request);
  static size_t bytes_of(const Request& request) { return request.frame_bytes; }
  static bool is_incomplete(const Request& request);
  static bool allows_read_ahead(const Request& request);
  Served run(const Request& request, const storage::Key& key, Context& context,
             protocol::Buffer& output);

  // Whether the turn has stopped just before a HELLO, from which Couchbase's dialect continues.
  bool has_met_hello() const { return has_met_hello_; }

 private:
  bool has_met_hello_ = false;
};

}  // namespace saekin::server
