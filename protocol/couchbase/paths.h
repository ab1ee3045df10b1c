// Parses the list of paths in a lookup_in or mutate_in request. Each entry holds, in order: the
// operation, the flags, the path length (16 bits), the value length (32 bits, mutations only), the
// path, and the value if there is one.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/couchbase/request.h"

namespace saekin::protocol::couchbase {

inline constexpr size_t paths_max = 16;
// The maximum size of a path list, not counting its values.
inline constexpr size_t path_list_overhead_bytes_max = paths_max * (8 + 1024);

enum class PathOperation : uint8_t {
  get_whole = 0x00,
  set_whole = 0x01,
  remove_whole = 0x04,
  get = 0xc5,
  exists = 0xc6,
  insert = 0xc7,
  upsert = 0xc8,
  remove = 0xc9,
  replace = 0xca,
  append = 0xcb,
  prepend = 0xcc,
  insert_at = 0xcd,
  add_unique = 0xce,
  counter = 0xcf,
  get_count = 0xd2,
};

struct PathRequest {
  PathOperation operation;
  bool creates_parents = false;
  bool is_attribute = false;  // The path names an extended attribute, not a part of the body.
  bool is_macro = false;      // The value stands for a fact about the write.
  std::string_view path{};
  std::string_view value{};
};

enum class StoreSemantics : uint8_t { replace, upsert, insert };

// If `error` holds no error, the list has 1 to paths_max paths, and the command allows all of
// their operations.
struct PathList {
  RequestError error{};
  std::vector<PathRequest> paths{};
  StoreSemantics semantics = StoreSemantics::replace;
  bool sees_tombstone = false;
  bool creates_tombstone = false;
  uint32_t lifetime = 0;
  std::optional<uint32_t> flags{};
};

// Parses a valid lookup_in or mutate_in request. The result's string views point into the same
// input as the request's views.
PathList parse_paths(const Request& request);

}  // namespace saekin::protocol::couchbase
