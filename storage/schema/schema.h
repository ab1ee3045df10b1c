// The rules as a user declares them. docs/rules.md says what each means.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace saekin::storage {

// These limits keep every key that the server builds, including a page's key, within key_bytes_max.
inline constexpr size_t prefix_bytes_max = 64;
inline constexpr size_t id_bytes_max = 64;
inline constexpr size_t id_digits_max = 20;
inline constexpr size_t unique_key_bytes_max = 200;
inline constexpr size_t list_key_bytes_max = 100;
inline constexpr size_t suffix_bytes_max = 100;
inline constexpr size_t order_text_bytes_max = 40;
inline constexpr size_t token_bytes_max = 200;

inline constexpr size_t indexes_per_record_max = 32;
// While the rules change, a record also has positions for indexes that come and go.
inline constexpr size_t index_positions_max = 3 * indexes_per_record_max;
inline constexpr size_t keys_per_index_max = 64;  // This is the limit for one record.
inline constexpr size_t children_max = 10'000;
inline constexpr size_t cascaded_keys_max = 10'000;

inline constexpr std::string_view child_separator = "::";
// In an array, this step of a field stands for every element.
inline constexpr std::string_view every_element = "*";
// In the lookup of a view or a total, this stands for an id.
inline constexpr std::string_view id_placeholder = "{}";
inline constexpr std::string_view page_prefix = "__page::";

// The unescaped steps of a JSON Pointer.
using Field = std::vector<std::string>;

// The SDKs keep the state of their transactions under keys that start with this.
inline constexpr std::string_view transaction_prefix = "_txn:";

// Returns the name under which statistics and messages list a rule of this collection.
inline std::string name_in_collection(const std::string& collection, const std::string& name) {
  return collection.empty() || name.empty() ? collection + name : collection + '/' + name;
}

struct SequenceSchema {
  std::string key;
  uint64_t start = 1;
  std::string collection{};  // This is `scope.collection`, or empty for the default one.
};

// A record meets the condition if the field has one of the values.
struct Condition {
  Field field;
  std::vector<std::string> values;  // These are in NFC.

  bool operator==(const Condition&) const = default;
};

struct ReferenceSchema {
  bool cascades = false;

  bool operator==(const ReferenceSchema&) const = default;
};

struct ViewSchema {
  Field order{};  // If this is empty, the view is ordered by id.
  bool orders_numbers = false;

  bool operator==(const ViewSchema&) const = default;
};

struct TotalSchema {
  Field sum{};            // If this is empty, the records are counted.
  std::string ranking{};  // This is empty if the total has no ranking.

  bool operator==(const TotalSchema&) const = default;
};

// Only a change of the rules on a running server gives an index a state other than `active`.
enum class IndexState : uint8_t {
  active,
  // It is in effect, but a follower is still building it, so its lookups are refused.
  adopted,
  // It is being built, and clients cannot see it. A write that breaks it fails the change instead.
  proposed,
  // Records are losing their keys in it, and it is losing its entries.
  retiring,
  // No record has a key in it, so a new index can take its position.
  vacant,
};

// Something that the server derives from each record: an index, a reference, a view or a total.
struct IndexSchema {
  std::string lookup;  // A reference has none.
  Field field;         // For a view or a total, this is the group, and may be empty.
  bool unique = false;
  bool ignore_case = false;
  std::string follow{};                    // This is empty if the index has no follow lookup.
  size_t unique_entries_max = 80'000'000;  // One shard's table can hold far more.
  // The first release took `*` for a name, even in an array. An index keeps that reading for as
  // long as records from that release would break it otherwise.
  bool literal_star = false;

  bool trim = false;
  bool digits_only = false;
  std::vector<Field> parts{};  // A compound index has these in place of `field`.
  std::vector<Condition> where{};
  // If `field` is that of a reference, this names the kind of record whose ids it holds.
  std::optional<std::string> target{};
  std::variant<std::monostate, ReferenceSchema, ViewSchema, TotalSchema> role{};

  IndexState state = IndexState::active;
  // The entries have room for an expiry, even if the records cannot have one yet.
  bool needs_expiries = false;

  bool operator==(const IndexSchema&) const = default;
  bool is_in_effect() const { return state <= IndexState::adopted; }
  // Whether a record that is written gets keys in this index.
  bool takes_entries() const { return state <= IndexState::proposed; }
  bool is_plain_index() const { return std::holds_alternative<std::monostate>(role); }
  // Each of these returns null for any other role.
  const ReferenceSchema* reference() const { return std::get_if<ReferenceSchema>(&role); }
  const ViewSchema* view() const { return std::get_if<ViewSchema>(&role); }
  const TotalSchema* total() const { return std::get_if<TotalSchema>(&role); }
};

struct RecordSchema {
  std::string prefix;      // This may be empty with `has_digit_ids`, or in a named collection.
  std::string children{};  // This is empty if children are not listed.
  std::vector<IndexSchema> indexes{};
  std::string own_name{};
  bool has_digit_ids = false;
  std::string collection{};  // The record's lookups are in this collection too.
  size_t quota_bytes = 0;    // This covers the children and the indexes. 0 means no quota.

  // Whether the two kinds of record give the same meaning to the same keys.
  bool has_keys_of(const RecordSchema& other) const {
    return prefix == other.prefix && children == other.children &&
           has_digit_ids == other.has_digit_ids && collection == other.collection;
  }
  std::string name() const {
    return own_name.empty() ? name_in_collection(collection, prefix) : own_name;
  }
  // Whether every document of the collection is such a record, unless another rule claims its key.
  bool fills_collection() const { return prefix.empty() && !has_digit_ids; }
};

// No two rules may match the same key, and no rule may match a key that starts with page_prefix.
// Every target names one of the records, and cascades form no cycle.
struct Schema {
  std::vector<std::string> keep{};
  std::vector<SequenceSchema> sequences{};
  std::vector<RecordSchema> records{};
  std::string batches{};  // This is the prefix of batches, or empty.
  std::map<std::string, size_t> keep_quotas{};
  // This is set if the rules were applied to a running server. It is the digest of the rules in the
  // server's own file at that time.
  std::optional<uint64_t> applied_over{};

  bool empty() const {
    return keep.empty() && sequences.empty() && records.empty() && batches.empty();
  }
  // Returns null if no kind of record has the name.
  const RecordSchema* record_named(const std::string& name) const {
    const auto found = std::ranges::find(records, name, &RecordSchema::name);
    return found != records.end() ? &*found : nullptr;
  }
};

}  // namespace saekin::storage
