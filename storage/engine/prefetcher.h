#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>

#include "storage/engine/engine.h"
#include "storage/schema/extraction.h"

namespace saekin::storage {

// Starts loading what several operations under rules will read, so that their cache misses overlap.
// It takes no lock. Adding a key loads its bucket, and finish() then loads the items.
class Prefetcher {
 public:
  explicit Prefetcher(const Engine& engine) : engine_(engine) {}

  // The key may be a lookup.
  void add(const Key& key);
  // Adds the records that a new value of this record refers to, and the totals that it changes.
  void add_related(const Key& record, const Extraction& extraction);
  void finish() const;

 private:
  struct Place {
    const Table* table;
    uint64_t hash;
  };

  void add(const Table& table, uint64_t hash);
  void add_entry(RuleNumber rule, std::string_view index_key);

  const Engine& engine_;
  absl::InlinedVector<Place, ShardSet::prefetch_batch_size> places_;
};

}  // namespace saekin::storage
