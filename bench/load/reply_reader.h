#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "bench/load/sender.h"
#include "bench/load/settings.h"
#include "client/binary_conversation.h"
#include "protocol/big_endian.h"

namespace saekin::load {

using client::Reply;

// Decodes one connection's replies. Replies in every protocol are converted to binary frames.
class ReplyReader {
 public:
  explicit ReplyReader(Dialect dialect) : dialect_(dialect) {}

  // Parses the first reply in `input`, which must answer the request with this opcode and opaque.
  // The string views are valid until the input changes or until the next call. Throws
  // std::runtime_error if the reply is malformed or unexpected. The value of a multiget's reply is
  // all the values that were found, joined.
  Reply read(std::string_view input, Opcode opcode, uint32_t opaque);

 private:
  Reply read_text(std::string_view input, Opcode opcode);
  Reply read_multiget(std::string_view input);

  const Dialect dialect_;
  protocol::BigEndian<uint64_t> number_{0};
  std::string joined_values_;
};

}  // namespace saekin::load
