// The requests of memcached's text and meta protocols, which mix freely in one stream.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace saekin::protocol::text {

// These count the line's end.
inline constexpr size_t line_bytes_max = 2048;
inline constexpr size_t get_line_bytes_max = size_t{8} * 1024 * 1024;
inline constexpr size_t keys_per_get_max = 250'000;

enum class Command : uint8_t {
  unknown,
  get,
  gets,
  gat,
  gats,
  set,
  add,
  replace,
  append,
  prepend,
  cas,
  remove,
  incr,
  decr,
  touch,
  meta_get,
  meta_set,
  meta_delete,
  meta_arithmetic,
  meta_debug,
  meta_noop,
  flush_all,
  version,
  verbosity,
  cache_memlimit,
  stats,
  lru_crawler,
  refresh_certs,
  shutdown,
  quit,
};

enum class Verdict : uint8_t {
  valid,
  incomplete,  // more bytes are needed to tell

  // The stream goes on after these. Their end need not have arrived, and is to be skipped.
  oversized,  // valid but for its data, which is left out
  refused,    // to be answered with its error
  discarded,  // the tail of one of the above, which has had its answer

  broken,  // to be answered with its error, if it has one; the stream cannot be trusted after it
};

// What the parser must remember from one request to the next.
struct Carry {
  enum class Next : uint8_t {
    line,  // the first `bytes` of which are known not to end it
    key,   // of a get, whose line has `bytes` left
    tail,  // to be discarded, up to the end of its line
  };

  Next next = Next::line;
  Command command = Command::unknown;  // and the lifetime: those of the get
  int32_t lifetime = 0;
  uint32_t bytes = 0;
};

// One command, or one key of a get. Its views point into the input.
struct Request {
  Verdict verdict = Verdict::incomplete;
  Command command = Command::unknown;
  bool noreply = false;
  uint32_t client_flags = 0;
  int32_t lifetime = 0;  // or a flush's delay
  Carry carry{};
  uint64_t number = 0;  // a CAS, a delta, a level of verbosity or a memory limit
  size_t bytes = 0;     // that it takes up in the input
  std::string_view key{};
  std::string_view data{};
  std::string_view arguments{};  // a meta command's flags, or what follows stats or lru_crawler
  std::string_view error{};

  bool has_more_keys() const { return carry.next == Carry::Next::key; }
};

struct Limits {
  size_t data_bytes_max;
  size_t get_line_bytes_max = text::get_line_bytes_max;
};

// Looks at the start of `input`, given the carry of the request before, even an incomplete one.
// If a line gives the length of its data, that data is never taken for a command.
Request parse_request(std::string_view input, const Carry& carry, const Limits& limits);

}  // namespace saekin::protocol::text
