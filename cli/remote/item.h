#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace saekin::cli {

inline constexpr std::string_view default_collection_name = "_default._default";

struct Item {
  std::string collection{};  // This is `scope.name`, or empty for the default collection.
  std::string key{};
  std::string value{};
  uint32_t flags = 0;
  uint32_t expiry = 0;   // This is a Unix time, or 0 if the item never expires.
  bool is_kept = false;  // The item must not be evicted, even if no rule says so.
  uint64_t line = 0;     // This is where the item starts in its file, or 0 if it has no file.
};

struct NamedCollection {
  std::string name;
  int32_t max_ttl_seconds = 0;
};

}  // namespace saekin::cli
