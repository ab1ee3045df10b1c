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

// The parts of a reply that the caller fills in. They are valid until the output next grows.
struct ReplySpace {
  char* datatype;
  char* value;
};

// Appends a reply with space for a value of this size, in place of its own value.
inline ReplySpace write_reply_start(Buffer& output, const Request& request, const Reply& reply,
                                    size_t value_bytes) {
  constexpr size_t datatype_offset = 5;
  char* const value =
      binary::write_frame_start(output,
                                {.magic = binary::Magic::reply,
                                 .opcode = static_cast<binary::Opcode>(request.opcode),
                                 .datatype = reply.is_json ? json_datatype : uint8_t{0},
                                 .status = static_cast<binary::Status>(reply.status),
                                 .opaque = request.opaque,
                                 .cas = reply.cas,
                                 .extras = reply.extras,
                                 .key = reply.key},
                                value_bytes);
  char* const header = value - reply.key.size() - reply.extras.size() - binary::header_bytes;
  return {header + datatype_offset, value};
}

inline void write_reply(Buffer& output, const Request& request, const Reply& reply) {
  const ReplySpace space = write_reply_start(output, request, reply, reply.value.size());
  std::copy_n(reply.value.data(), reply.value.size(), space.value);
}

}  // namespace saekin::protocol::couchbase
