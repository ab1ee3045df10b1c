#pragma once

#include <simdjson.h>

#include <cstddef>

namespace saekin::storage::json {

// A parser holds some ten times its largest document, so a thread keeps one for small ones only.
inline constexpr size_t kept_parser_bytes_max = size_t{64} * 1024;

inline simdjson::dom::parser& kept_parser() {
  thread_local simdjson::dom::parser parser;
  return parser;
}

// Calls `use` with a parser for a text of this size. It is the DOM parser, since the On-Demand one
// overlooks escaped names and some malformed values.
auto with_parser(size_t text_bytes, auto use) {
  if (text_bytes <= kept_parser_bytes_max) {
    return use(kept_parser());
  }
  simdjson::dom::parser parser;
  return use(parser);
}

}  // namespace saekin::storage::json
