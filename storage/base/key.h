#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace saekin::storage {

inline constexpr size_t key_bytes_max = 250;

// What a key means under the rules. The examples come from the files in docs/examples.
enum class KeyKind : uint8_t {
  plain,  // No rule matches the key.

  // These keys are stored as kept items.
  kept,            // order::17
  sequence,        // seq::user
  record,          // user::1001
  child,           // user::1001::cart, which exists only while its record does
  unlisted_child,  // The same key, if the record's rule does not list children.
  malformed,       // The key has a record's prefix but no valid id, so it cannot be written.
  batch,           // batch::TOKEN. Its item is the result, which is kept only if the batch wrote.

  // These keys are lookups: the server computes their values from an index.
  unique_lookup,  // email::lily@example.com
  follow,         // user-by-email::lily@example.com
  total,          // 1001::주문::값
  list_lookup,    // city::서울
  child_list,     // keys::1001
  view,           // 1001::주문?desc
  ranking,        // spenders?limit=10
  page,           // A later page of any of the last four.
};

// A rule's position in the RuleTable.
using RuleNumber = uint16_t;

// Each collection is a separate space of keys. memcached clients use the default one.
using CollectionId = uint32_t;
inline constexpr CollectionId default_collection = 0;
// The SDKs leave four bytes for an id in a key, with seven bits in each.
inline constexpr CollectionId collection_id_max = (1U << 28U) - 1;

// A key that owns its bytes.
struct KeyName {
  CollectionId collection = default_collection;
  std::string bytes{};

  auto operator<=>(const KeyName&) const = default;
};

// A key with its hash and its rule. Store::key() makes one. It does not own its bytes.
struct Key {
  std::string_view bytes;
  uint64_t hash = 0;
  KeyKind kind = KeyKind::plain;
  RuleNumber rule = 0;  // This has no meaning for a plain key.
  CollectionId collection = default_collection;

  KeyName name() const { return {collection, std::string(bytes)}; }
  bool is_declared() const { return kind != KeyKind::plain; }
  bool is_always_kept() const {
    return (is_declared() && kind != KeyKind::batch) || collection != default_collection;
  }
  bool is_lookup() const { return kind >= KeyKind::unique_lookup; }
  // Whether the value is one page of a list.
  bool is_paged() const { return kind >= KeyKind::list_lookup; }
  // Whether the value is the id of a record, as bare text.
  bool holds_id() const { return kind == KeyKind::unique_lookup; }
  // Whether a client may choose the item's CAS, mark it stale, or have a miss create it.
  bool allows_attributes() const { return kind == KeyKind::plain || kind == KeyKind::kept; }
  bool allows_xattrs() const {
    return !is_lookup() && kind != KeyKind::sequence && kind != KeyKind::batch;
  }
  // Whether the item counts as an entry of its rule in `stats rules`. A listed child is counted by
  // its list, and an unlisted one is not counted.
  bool is_tallied() const {
    return kind == KeyKind::kept || kind == KeyKind::sequence || kind == KeyKind::record;
  }
};

// The top bits of a key's hash choose its shard. The hash table uses the bottom bits.
inline constexpr unsigned shard_bits_max = 8;
inline constexpr unsigned shard_shift = 64 - shard_bits_max;

uint64_t hash_key(std::string_view bytes, uint64_t seed);
inline uint64_t hash_key(CollectionId collection, std::string_view bytes, uint64_t seed) {
  return hash_key(bytes, seed + collection);
}

// Returns `hash` changed so that it chooses the same shard as `other`.
constexpr uint64_t in_shard_of(uint64_t other, uint64_t hash) {
  constexpr uint64_t shard_mask = ~uint64_t{0} << shard_shift;
  return (other & shard_mask) | (hash & ~shard_mask);
}

}  // namespace saekin::storage
