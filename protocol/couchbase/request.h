// A Couchbase request is a frame of memcached's binary protocol in which byte 5 is the datatype and
// bytes 6 and 7 are the vbucket. If the magic is 0x08, byte 2 is the length of the frame infos,
// which come before the extras, and byte 3 is the key length.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "protocol/big_endian.h"
#include "protocol/couchbase/codes.h"

namespace saekin::protocol::couchbase {

// The commands are grouped by what a client must do before it may send them. The functions below
// depend on this order.
enum class Command : uint8_t {
  hello,
  sasl_list,
  sasl_auth,
  sasl_step,
  get_error_map,

  // These commands require a login.
  unknown,
  unsupported,
  select_bucket,
  get_cluster_config,
  noop,
  version,
  stat,
  quit,

  // These commands also require a selected bucket.
  observe_sequence,
  get_manifest,
  get_collection_id,
  create_scan,
  continue_scan,
  cancel_scan,
  // These commands also name a document.
  get,
  get_and_touch,
  get_and_lock,
  touch,
  unlock,
  get_meta,
  lookup_in,

  // These commands are mutations. They require a selected bucket, and may request durability.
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
constexpr bool names_document(Command command) {
  return command >= Command::get;
}
constexpr bool is_mutation(Command command) {
  return command >= Command::set;
}

// A validation error for a request. It converts to false if there is no error.
struct RequestError {
  Status status = Status::success;
  std::string_view reason{};

  explicit operator bool() const { return status != Status::success; }
};

inline constexpr std::string_view too_large_reason = "the item is over the size limit (-I)";

enum class Verdict : uint8_t {
  valid,
  incomplete,  // The parser needs more bytes to decide.
  refused,     // The caller must skip the whole frame, including any part that has not arrived.
  broken,      // The rest of the stream cannot be parsed reliably.
};

struct Request {
  Verdict verdict = Verdict::incomplete;
  RequestError error{};
  size_t frame_bytes = 0;

  Command command = Command::unknown;
  uint8_t opcode = 0;
  bool quiet = false;
  bool wants_key = false;
  uint16_t vbucket = 0;
  uint32_t opaque = 0;
  std::optional<uint64_t> cas{};

  // Use these fields only if the request is valid. The string views point into the input.
  Durability durability = Durability::none;
  bool preserves_expiry = false;
  uint32_t collection = 0;
  std::string_view extras{};
  std::string_view key{};
  std::string_view value{};

  // Reads a number from the extras. Call it only if the command has a field at `offset`.
  template <typename Number>
  Number extra_at(size_t offset) const {
    return load_big_endian<Number>(extras.data() + offset);
  }
};

// Parses the first frame of `input`. The caller never has to buffer more than a header, frame
// infos, extras, a key, `value_bytes_max` bytes of value and the largest path list. If the client
// has enabled collections, each document's key starts with the id of its collection.
Request parse_request(std::string_view input, size_t value_bytes_max, bool has_collections);

}  // namespace saekin::protocol::couchbase
