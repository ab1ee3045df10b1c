#pragma once

#include "protocol/buffer.h"
#include "server/execute/executor.h"

namespace saekin::server {

// A reply that is written in slices, as fast as the client reads them.
class LongReply {
 public:
  virtual ~LongReply() = default;

  // Appends the part for one turn. Returns false when it has ended the reply.
  virtual bool write_slice(Executor& executor, protocol::Buffer& output) = 0;
};

}  // namespace saekin::server
