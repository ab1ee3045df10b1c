#pragma once

#include <cstdint>
#include <unordered_set>

#include "storage/base/key.h"
#include "storage/journal/write_batch.h"

namespace saekin::storage {

// Estimates how many items a sequence of changes leaves, by following a sample of their keys. It
// counts the items that have expired or were flushed too.
class ItemEstimate {
 public:
  void note(const Change& change) {
    const uint64_t hash = hash_key(change.collection, change.key, /*seed=*/0);
    if (hash % keys_per_sample != 0) {
      return;
    }
    if (change.kind == Change::Kind::put && sample_.size() < samples_max) {
      sample_.insert(hash);
    } else if (change.kind == Change::Kind::remove) {
      sample_.erase(hash);
    }
  }

  uint64_t items() const { return sample_.size() * keys_per_sample; }

 private:
  static constexpr uint64_t keys_per_sample = 1024;
  static constexpr size_t samples_max = size_t{1} << 20U;

  std::unordered_set<uint64_t> sample_;
};

}  // namespace saekin::storage
