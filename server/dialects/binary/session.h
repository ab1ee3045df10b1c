#pragma once

#include <cstddef>
#include <string_view>

#include "protocol/binary/request.h"
#include "protocol/buffer.h"
#include "server/dialects/context.h"
#include "server/dialects/turn.h"

namespace saekin::server {

// A Session in the binary protocol.
class BinarySession {
 public:
  using Requests = Batch<protocol::binary::Request>;

  // Until it is admitted, a client may only log in and ask for the version.
  explicit BinarySession(bool admitted) : admitted_(admitted) {}

  Progress serve(std::string_view input, Requests& batch, Context& context,
                 protocol::Buffer& output);

  bool is_admitted() const { return admitted_; }
  // If so, it has stopped just before that, and the rest is for Couchbase's dialect.
  bool has_met_hello() const { return has_met_hello_; }

 private:
  void fill_batch(std::string_view input, const storage::Store& store, Requests& batch) const;
  bool may_run(const protocol::binary::Request& request) const;

  Skipper skipper_;
  bool admitted_;
  bool has_met_hello_ = false;
};

}  // namespace saekin::server
