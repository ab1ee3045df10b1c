#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "bench/load/sender.h"
#include "bench/load/settings.h"
#include "protocol/big_endian.h"

namespace saekin::load {

struct Reply {
  size_t bytes = 0;  // that it takes up in the input; 0 if it has not all arrived
  Frame frame{};
};

// The first binary reply in `input`, whatever it answers. Throws as ReplyReader does.
Reply read_any_frame(std::string_view input);

// Decodes one connection's replies, as frames whatever the protocol.
class ReplyReader {
 public:
  explicit ReplyReader(Dialect dialect) : dialect_(dialect) {}

  // The first reply in `input`, which is due to the request with this opcode and number. Its views
  // last until the input changes or the next call. Throws std::runtime_error if it makes no sense.
  Reply read(std::string_view input, Opcode opcode, uint32_t opaque);

 private:
  Reply read_text(std::string_view input, Opcode opcode);

  const Dialect dialect_;
  protocol::BigEndian<uint64_t> number_{0};
};

}  // namespace saekin::load
