// A request is a frame of memcached's binary protocol, in which byte 5 is a datatype and bytes 6
// and 7 a vbucket. With the magic 0x08, byte 2 is the length of some frame infos, which come before
// the extras, and byte 3 that of the key.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "protocol/big_endian.h"
#include "protocol/couchbase/codes.h"

namespace saekin::protocol::couchbase {

// In the order of what a client must have done first.
enum class Command : uint8_t {
  hello,
  sasl_list,
  sasl_auth,
  sasl_step,
  get_error_map,

  // After a login.
  unknown,
  unsupported,
  select_bucket,
  get_cluster_config,
  noop,
  version,
  stat,
  quit,

  // After choosing the bucket.
  observe_sequence,
  get,
  get_and_touch,
  get_and_lock,
  touch,
  unlock,
  get_meta,
  lookup_in,

  // The same, and these may ask for durability.
  set,
  add,
  replace,
  append,
  prepend,
  remove,
  increment,
  decrement,
  mutate_in,
};

constexpr bool needs_login(Command command) {
  return command >= Command::unknown;
}
constexpr bool needs_bucket(Command command) {
  return command >= Command::observe_sequence;
}
constexpr bool is_mutation(Command command) {
  return command >= Command::set;
}

// What is wrong with a request, if anything.
struct Objection {
  Status status = Status::success;
  std::string_view reason{};

  explicit operator bool() const { return status != Status::success; }
};

inline constexpr std::string_view too_large_reason = "the item is over the size limit (-I)";

enum class Verdict : uint8_t {
  valid,
  incomplete,  // more bytes are needed to tell
  refused,     // the frame's end need not have arrived, and is to be skipped
  broken,      // the stream cannot be trusted any further
};

struct Request {
  Verdict verdict = Verdict::incomplete;
  Objection objection{};
  size_t frame_bytes = 0;

  Command command = Command::unknown;
  uint8_t opcode = 0;
  bool quiet = false;
  bool wants_key = false;
  uint16_t vbucket = 0;
  uint32_t opaque = 0;
  std::optional<uint64_t> cas{};

  // These are filled in only if it is valid. The views point into the input.
  Durability durability = Durability::none;
  bool preserves_expiry = false;
  std::string_view extras{};
  std::string_view key{};
  std::string_view value{};

  // Only where the command has such a field.
  template <typename Number>
  Number extra_at(size_t offset) const {
    return load_big_endian<Number>(extras.data() + offset);
  }
};

// Looks at the first frame of `input`. Beyond what a header allows for the rest, no more than
// `value_bytes_max` and the longest list of paths ever need be held.
Request parse_request(std::string_view input, size_t value_bytes_max);

}  // namespace saekin::protocol::couchbase
