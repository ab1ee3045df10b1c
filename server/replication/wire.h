// A message on the wire is its length (4 bytes), the version of this layout (1), its type (1) and
// its fields. Numbers are big-endian, and a text or a list starts with its length (4).

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "protocol/buffer.h"
#include "server/replication/messages.h"

namespace saekin::server::replication {

inline constexpr size_t message_bytes_max = size_t{64} * 1024;
// Only a leader's frames may be longer. One frame can hold several items of the largest size.
inline constexpr size_t frames_bytes_max = size_t{3} * 1024 * 1024 * 1024;

void encode(const Message& message, protocol::Buffer& output);

struct Decoded {
  enum class Verdict : uint8_t { complete, incomplete, malformed };

  Verdict verdict;
  size_t bytes = 0;
  Message message{};
};

// Decodes the first message. One that is longer than `bytes_max` is malformed.
Decoded decode(std::string_view input, size_t bytes_max);

}  // namespace saekin::server::replication
