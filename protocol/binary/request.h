#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "protocol/big_endian.h"
#include "protocol/binary/frame.h"
#include "protocol/limits.h"

namespace saekin::protocol::binary {

// What an opcode asks for, apart from whether it is quiet or wants its key back.
enum class Command : uint8_t {
  unknown,
  get,
  get_and_touch,
  touch,
  set,
  add,
  replace,
  append,
  prepend,
  remove,
  increment,
  decrement,
  flush,
  stat,
  noop,
  version,
  quit,
  sasl_list,
  sasl_auth,
  sasl_step,
};

enum class Verdict : uint8_t {
  valid,       // the frame has the shape that its opcode requires
  incomplete,  // more bytes are needed to tell

  // The stream goes on after these. The frame's end need not have arrived, and is to be skipped.
  oversized,  // valid but for its value, which is left out
  unknown_opcode,

  // The stream cannot be trusted after these.
  wrong_shape,
  wrong_lengths,  // the key and extras exceed the body
  wrong_magic,
};

constexpr bool breaks_stream(Verdict verdict) {
  return verdict >= Verdict::wrong_shape;
}

struct Request {
  Verdict verdict = Verdict::incomplete;
  Command command = Command::unknown;
  bool quiet = false;
  bool wants_key = false;
  size_t frame_bytes = 0;
  // Its views point into the input. Past `valid` and `oversized`, only the header is filled in.
  Frame frame{};

  std::optional<uint64_t> cas() const {
    return frame.cas != 0 ? std::optional(frame.cas) : std::nullopt;
  }

  // The extras. Each may be read only for the commands that carry it.
  uint32_t flags() const { return load_big_endian<uint32_t>(frame.extras.data()); }
  uint64_t delta() const { return load_big_endian<uint64_t>(frame.extras.data()); }
  uint64_t initial() const { return load_big_endian<uint64_t>(frame.extras.data() + 8); }
  // Always comes last. For a flush it is the delay, and 0 if left out.
  uint32_t lifetime() const {
    const std::string_view extras = frame.extras;
    return extras.empty() ? 0 : load_big_endian<uint32_t>(extras.data() + extras.size() - 4);
  }
};

// As a counter's lifetime, asks that a missing key be left missing.
inline constexpr uint32_t do_not_create = 0xffffffff;

// Looks at the first frame of `input`. It decides as early as it can, so that no more than a
// header, extras, a key and `value_bytes_max` ever need be held.
Request parse_request(std::string_view input, size_t value_bytes_max);

}  // namespace saekin::protocol::binary
