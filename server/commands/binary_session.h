#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "protocol/binary/request.h"
#include "protocol/buffer.h"
#include "server/commands/commands.h"
#include "storage/key.h"

namespace saekin::server {

// No further request is run in a turn once this much is waiting to be sent.
inline constexpr size_t output_bytes_per_turn = size_t{128} * 1024;

// Why a session stopped serving its input.
enum class Pause : uint8_t {
  needs_input,
  output_full,  // send the output, then serve the rest of the input
  finished,     // send the output, then close
};

struct Progress {
  size_t consumed_bytes = 0;
  Pause pause = Pause::needs_input;
  std::string_view complaint{};  // what the client did wrong, if that is why it is finished
};

// Requests that have been parsed and are waiting for their prefetches. A thread needs only one.
struct Batch {
  static constexpr size_t size_max = storage::Store::prefetch_batch_size;

  std::array<protocol::binary::Request, size_max> requests;
  std::array<storage::Key, size_max> keys;
  size_t size = 0;
};

// One client's stream of binary requests. It knows no socket: bytes go in, and bytes come out.
class BinarySession {
 public:
  // Runs the whole requests at the start of `input`, in order, and appends their replies. What is
  // not consumed must be offered again.
  Progress serve(std::string_view input, Batch& batch, Commands& commands,
                 protocol::Buffer& output);

 private:
  size_t bytes_to_skip_ = 0;  // the rest of a frame that was answered before it had all arrived
};

}  // namespace saekin::server
