// Parses requests of memcached's text and meta protocols. One stream may mix the two.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace saekin::protocol::text {

// The line limits include the line terminator.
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
  dump,
  backup,
  rules,
  quit,
};

enum class Verdict : uint8_t {
  valid,
  incomplete,  // The parser needs more bytes to decide.

  // Parsing can continue after these three verdicts. The caller must skip the whole request,
  // including any part that has not arrived yet.
  oversized,  // The data is too large and is omitted. The rest of the request is valid.
  refused,    // The caller must reply with `error`.
  discarded,  // These bytes are the end of an oversized or refused request, already answered.

  // The caller must reply with `error` if it is not empty. The rest of the stream cannot be parsed
  // reliably.
  broken,
};

// The parser state that is carried from one request to the next.
struct ParserState {
  enum class Next : uint8_t {
    line,  // A command line comes next. Its first `bytes` bytes contain no newline.
    key,   // Another key of a get comes next. The get's line has `bytes` bytes left.
    tail,  // The input must be discarded up to the next newline.
  };

  Next next = Next::line;
  // For Next::key, `command` and `lifetime` are copied from the get.
  Command command = Command::unknown;
  int32_t lifetime = 0;
  uint32_t bytes = 0;
};

// One command, or one key of a get. The string views point into the input.
struct Request {
  Verdict verdict = Verdict::incomplete;
  Command command = Command::unknown;
  bool noreply = false;
  uint32_t client_flags = 0;
  int32_t lifetime = 0;  // For flush_all, this is the delay.
  ParserState state{};
  uint64_t number = 0;  // A CAS, a delta, a verbosity level or a memory limit.
  size_t bytes = 0;     // The number of input bytes that the request occupies.
  std::string_view key{};
  std::string_view data{};
  std::string_view
      arguments{};  // A meta command's flags, or the words after a command such as stats.
  std::string_view error{};

  bool has_more_keys() const { return state.next == ParserState::Next::key; }
};

struct Limits {
  size_t data_bytes_max;
  size_t get_line_bytes_max = text::get_line_bytes_max;
};

// Parses the request at the start of `input`. `state` must come from the previous result, even if
// that result was incomplete. If a line declares a data length, that data is never parsed as a
// command.
Request parse_request(std::string_view input, const ParserState& state, const Limits& limits);

}  // namespace saekin::protocol::text
