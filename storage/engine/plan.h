#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/engine/engine.h"
#include "storage/engine/scratch.h"
#include "storage/journal/write_batch.h"
#include "storage/schema/extraction.h"

namespace saekin::storage {

// Says where a transaction's changes come from, which decides what follows from them.
enum class Origin : uint8_t {
  // A request or an expiry. Its changes cascade, are checked by the rules, and update the indexes.
  live,
  // A cluster's leader. Its changes update the indexes. They have their cascades already, and are
  // in the journal.
  stream,
  // A change of the rules. The item gets other index keys, which are not journaled.
  reindex,
  // A data folder. Only items change, because a half-loaded folder can break the rules.
  replay,
  // The end of a load. The item is stored already, but has no index entries yet.
  index_rebuild,
  // A compaction. The changes are only journaled, because the store has their results already.
  compaction,
  // A sweep for the items of dropped collections. The drop is in the journal, so these are not.
  purge,
};

// Where in memory a change applies. A flush has no target.
struct Target {
  Key key{};
  Shard* shard = nullptr;
  Item* stored = nullptr;  // This is the key's item in the table, even if it has expired.

  // Returns the stored item of a declared key, unless it is a tombstone. Just after a change of the
  // rules, a follower can have a cache item under such a key, and that does not count either.
  const Item* document() const {
    return stored != nullptr && stored->kept && !stored->is_tombstone() ? stored : nullptr;
  }
};

// Returns how much more of the kept quota the target will use after the change.
inline ptrdiff_t kept_growth_of(const Change& change, const Target& target) {
  if (change.kind == Change::Kind::touch) {
    return 0;
  }
  const bool is_kept = change.writes_value() && change.attributes.kept;
  return (is_kept ? kept_charge(change.key, change.contents) : 0) - kept_charge(target.stored);
}

// The extraction must be that of the contents' value, and must outlive them.
inline void set_index_keys(Contents& contents, const Extraction& extraction) {
  contents.index_keys = extraction.encoded_keys;
  static_assert(bytes_saved_by_packing_max >> IndexKeysLength::saved_bits == 0);
  contents.bytes_saved_by_packing = extraction.bytes_saved_by_packing;
}

// The changes that a transaction intends to make. Making a plan changes no data.
struct Plan {
  Plan(Engine& owner, Origin source) : engine(owner), origin(source) {}

  // The transaction must include the key.
  Target target_of(const Key& key) const {
    Shard& shard = engine.shards.shard_of(key);
    return {key, &shard, shard.find_stored(key, now)};
  }

  // Returns the key's item as it is before the plan, unless it has expired or is a tombstone.
  const Item* stored_document(const Key& key) const {
    const Item* const item = engine.shards.shard_of(key).table().find(key);
    return item != nullptr && item->expiry > now && !item->is_tombstone() ? item : nullptr;
  }

  // The bytes that `change` and `target` refer to must outlive the plan, or be in its scratch.
  void add(const Change& change, const Target& target = {}) {
    batch.push_back(change);
    targets.push_back(target);
  }

  // Does the same, but builds the change in place from its first fields, which is faster.
  Change& emplace(const Key& key, Shard& shard, Item* stored, const auto&... fields) {
    targets.emplace_back(key, &shard, stored);
    return batch.emplace_back(fields...);
  }

  // Returns the index of the key's change, if the first `count` changes have one.
  std::optional<size_t> find(const Key& key, size_t count) const {
    for (size_t index = 0; index < count; ++index) {
      const Key& other = targets[index].key;
      if (other.hash == key.hash && other.bytes == key.bytes &&
          other.collection == key.collection) {
        return index;
      }
    }
    return std::nullopt;
  }

  // Notes the keys for which a rule is about to refuse the plan.
  void blame(std::string_view key, std::string_view other_key = {}) {
    keys_at_fault.assign(1, std::string(key));
    if (!other_key.empty()) {
      keys_at_fault.emplace_back(other_key);
    }
  }

  // Returns the refusal for breaking the rule, and blames the keys. A rule that is only proposed
  // refuses nothing, and the violation is noted for the proposal. A null cause is no violation.
  Refusal judge(RuleNumber rule, const Cause* cause, std::string_view key,
                std::string_view other_key = {});
  // Notes the violation, if the record's new value breaks a proposed index.
  void judge_extraction(const Key& record, const Extraction& extraction);

  // Whether the indexes hold the entries of the stored items.
  bool is_indexed() const { return origin <= Origin::reindex; }

  void discard_changes() {
    updates_counter = false;
    batch.clear();
    targets.clear();
    violations.reset();
  }

  void clear() {
    discard_changes();
    scratch.clear();
  }

  Engine& engine;
  const Origin origin;
  UnixTime now = 0;              // The clock is read once, after all the locks have been taken.
  bool updates_counter = false;  // A change increments or decrements a stored item.
  WriteBatch batch;
  absl::InlinedVector<Target, 1> targets;  // There is one for each change.
  std::vector<std::string> keys_at_fault;
  std::unique_ptr<std::vector<Violation>> violations;  // They count only if the plan is committed.
  // If the batch has a list of collections, this is that list, decoded.
  const std::shared_ptr<const Collections>* collections = nullptr;
  Scratch scratch;
};

}  // namespace saekin::storage
