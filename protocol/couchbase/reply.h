#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/binary/frame.h"
#include "protocol/buffer.h"
#include "protocol/couchbase/request.h"

namespace saekin::protocol::couchbase {

struct Reply {
  Status status = Status::success;
  uint64_t cas = 0;
  std::string_view extras{};
  std::string_view key{};
  std::string_view value{};
  bool is_json = false;
};

inline void write_reply(Buffer& output, const Request& request, const Reply& reply) {
  binary::write_frame(output, {.magic = binary::Magic::reply,
                               .opcode = static_cast<binary::Opcode>(request.opcode),
                               .datatype = reply.is_json ? json_datatype : uint8_t{0},
                               .status = static_cast<binary::Status>(reply.status),
                               .opaque = request.opaque,
                               .cas = reply.cas,
                               .extras = reply.extras,
                               .key = reply.key,
                               .value = reply.value});
}

}  // namespace saekin::protocol::couchbase
