#pragma once

#include <cstddef>
#include <string_view>

#include "protocol/buffer.h"
#include "server/dialects/context.h"
#include "server/dialects/couchbase/exchange.h"
#include "server/dialects/turn.h"

namespace saekin::server {

// Couchbase's key-value protocol, from the client's HELLO on. serve_loop.h explains the members.
class CouchbaseDialect {
 public:
  using Request = protocol::couchbase::Request;

  explicit CouchbaseDialect(const ListenerInfo& listener_info)
      : client_{.listener_info = listener_info} {}

  Request parse(std::string_view input, const Request* previous, const Executor& executor) const;
  static storage::Key key_of(const Request& request, const Executor& executor) {
    return executor.key(request.collection, request.key);
  }
  static std::string_view name_of(const Request& request);
  static size_t bytes_of(const Request& request) { return request.frame_bytes; }
  static bool is_incomplete(const Request& request);
  static bool allows_read_ahead(const Request& request);
  Served run(const Request& request, const storage::Key& key, Context& context,
             protocol::Buffer& output);
  // Call this before the turn's replies are sent.
  void end_turn(Bucket& bucket) const { bucket.note_sequence_number(client_.last_sequence_number); }

 private:
  couchbase::Client client_;
};

}  // namespace saekin::server
