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

 private:
  void fill_batch(std::string_view input, const storage::Store& store, Requests& batch) const;
  bool may_run(const protocol::binary::Request& request) const;

  size_t bytes_to_skip_ = 0;  // the rest of a frame that was answered before it had all arrived
  bool admitted_;
};

}  // namespace saekin::server
