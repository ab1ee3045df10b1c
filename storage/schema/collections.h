#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/key.h"

namespace saekin::storage {

inline constexpr std::string_view default_name = "_default";
inline constexpr size_t scopes_max = 1000;
inline constexpr size_t collections_max = 1000;
inline constexpr size_t collection_name_bytes_max = 251;
// Couchbase reserves the lower ids.
inline constexpr CollectionId first_collection_id = 8;

// The full name of a collection, which is written as `scope.collection`.
struct CollectionName {
  std::string scope;
  std::string collection;

  // Returns nothing unless the text names a collection that could be created.
  static std::optional<CollectionName> parse(std::string_view text);
  std::string text() const { return scope + '.' + collection; }
  bool operator==(const CollectionName&) const = default;
};

// A collection that the settings or the rules name. It is created at the start if it is missing.
struct DeclaredCollection {
  CollectionName name;
  std::optional<int32_t> max_ttl_seconds{};
};

struct Scope {
  CollectionId id;
  std::string name;
};

// What a named collection holds. It counts expired items until they are removed.
struct CollectionTally {
  std::atomic<uint64_t> items{0};
  std::atomic<uint64_t> bytes{0};
};

struct Collection {
  CollectionId id;
  CollectionName name;
  // If this is positive, no document that is written gets a longer lifetime.
  int32_t max_ttl_seconds = 0;
  std::shared_ptr<CollectionTally> tally = std::make_shared<CollectionTally>();
};

enum class CollectionFault : uint8_t {
  none,
  bad_name,
  too_many,
  scope_exists,
  collection_exists,
  no_scope,
  no_collection,
  is_default,
  is_declared,
  disk_full,
};

// The scopes and collections at one time, which Couchbase calls the manifest. They include the
// default ones. An id is never used again. A change that returns a fault has changed nothing.
class Collections {
 public:
  explicit Collections(CollectionId next_id = first_collection_id);

  // Returns nothing unless the text is one that encode() could have returned.
  static std::optional<Collections> decode(std::string_view text);
  std::string encode() const;
  // Returns the manifest as an SDK expects it.
  std::string describe() const;

  // Every change raises the version.
  uint64_t version() const { return version_; }
  const std::vector<Collection>& all() const { return collections_; }
  bool has_scope(std::string_view name) const;
  // These two return null if there is no such collection.
  const Collection* find(CollectionId id) const {
    const auto found = std::ranges::lower_bound(collections_, id, {}, &Collection::id);
    return found != collections_.end() && found->id == id ? &*found : nullptr;
  }
  const Collection* find(const CollectionName& name) const;

  [[nodiscard]] CollectionFault create_scope(const std::string& name);
  // This drops the scope's collections too.
  [[nodiscard]] CollectionFault drop_scope(const std::string& name);
  [[nodiscard]] CollectionFault create(const CollectionName& name, int32_t max_ttl_seconds);
  [[nodiscard]] CollectionFault set_max_ttl(const CollectionName& name, int32_t seconds);
  [[nodiscard]] CollectionFault drop(const CollectionName& name);

 private:
  CollectionFault fault_in_changing(const CollectionName& name) const;

  uint64_t version_ = 0;
  CollectionId next_id_;
  std::vector<Scope> scopes_;
  std::vector<Collection> collections_;  // These are in the order of their ids.
};

}  // namespace saekin::storage
