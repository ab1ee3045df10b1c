#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/base/key.h"
#include "storage/schema/collections.h"

namespace saekin::storage {

// The keys that one rule claims.
struct KeyPattern {
  // What a key must have after the start.
  enum class Rest : uint8_t { anything, nothing, options, id_and_end };

  std::string_view start;
  Rest rest;
  KeyKind kind;
  RuleNumber rule;
  std::string_view end{};
};

// The keys that the rules claim in one collection.
struct KeySpace {
  // No collection has this id.
  static constexpr CollectionId not_created = collection_id_max + 1;

  const std::vector<KeyPattern>& patterns_for(std::string_view key) const {
    return patterns[static_cast<uint8_t>(key.front())];
  }

  std::optional<CollectionName> name{};  // This is empty for the default collection.
  // The rules know only the name. The id is set when the collection is loaded or created.
  std::atomic<CollectionId> id{default_collection};
  std::array<std::vector<KeyPattern>, 256> patterns{};  // They are grouped by their first byte.
};

}  // namespace saekin::storage
