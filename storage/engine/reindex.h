#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "storage/engine/engine.h"
#include "storage/table/cursor.h"

namespace saekin::storage {

// One pass over all the items, in short steps, while the store serves. It gives each record the
// index keys that the engine's rules now call for, and the commit path derives the entries from
// those. If the engine has a proposal, the pass also checks every item against it.
//
// The rules must not change until the pass has ended.
class Reindex {
 public:
  enum class Step : uint8_t { more, finished, short_of_memory };

  explicit Reindex(Engine& engine) : engine_(engine) {}

  // After `short_of_memory`, the next step tries the same record again.
  Step step();

  // Returns how many items the pass has seen.
  uint64_t items() const { return items_; }
  // Returns by how much the stored index keys of the records have grown.
  int64_t growth_bytes() const { return growth_bytes_; }

 private:
  void consider(const Item& item);
  bool has_changing_index(const Key& key) const;
  void check_suspect(const Key& key);
  bool reindex(const Key& key);
  Outcome try_to_reindex(const Key& key);

  Engine& engine_;
  Cursor cursor_;
  bool has_walked_all_ = false;
  // The walk has found these, and they have yet to be visited.
  std::vector<KeyName> stale_cache_items_;
  std::vector<KeyName> suspects_;  // These seem to break the proposal.
  std::vector<KeyName> records_;
  uint64_t items_ = 0;
  int64_t growth_bytes_ = 0;
};

}  // namespace saekin::storage
