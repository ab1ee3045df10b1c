#pragma once

#include <absl/container/btree_set.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "server/execute/executor.h"
#include "storage/base/member_range.h"

namespace saekin::server::couchbase {

struct ScanTerms {
  storage::CollectionId collection = storage::default_collection;
  bool keys_only = false;
  storage::MemberRange range{};
  // A sampling scan has a seed, and returns `keys_max` keys that the seed chooses.
  std::optional<uint64_t> seed{};
  uint64_t keys_max = UINT64_MAX;
};

// Returns keys in order, although the store is a hash table. An SDK needs that order to resume.
//
// A pass walks the whole table in short steps, and keeps the lowest keys that fit in a window. When
// those have been taken, the next pass starts from the first key that did not fit. A sampling scan
// orders the keys by their hash instead. One thread at a time may use a scan.
class Scan {
 public:
  // The windows of all scans share this much memory, and each may also have the minimum.
  static constexpr size_t shared_bytes_max = size_t{64} * 1024 * 1024;
  static constexpr size_t window_bytes_min = size_t{256} * 1024;

  // `shared_bytes` counts how much all the scans have claimed.
  Scan(ScanTerms terms, std::atomic<size_t>& shared_bytes)
      : terms_(std::move(terms)), shared_bytes_(shared_bytes) {}
  ~Scan() { claim_window(0); }
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;

  const ScanTerms& terms() const { return terms_; }
  bool is_complete() const {
    return terms_.keys_max == 0 || (!is_walking_ && window_.empty() && !first_left_out_);
  }
  // Returns the next key, or takes one step of a pass and returns nothing. The scan must not be
  // complete. The key's document may have gone since the pass.
  std::optional<std::string> step(Executor& executor);

 private:
  void consider(std::string_view key, WorkBudget& budget);
  void claim_window(size_t bytes);

  ScanTerms terms_;  // Its range and its count shrink as the scan goes on.
  std::atomic<size_t>& shared_bytes_;
  bool is_walking_ = true;
  storage::Cursor cursor_;
  absl::btree_set<std::string> window_;  // In a sampling scan, each key is preceded by its hash.
  size_t window_bytes_ = 0;
  size_t window_bytes_max_ = 0;
  std::optional<std::string> first_left_out_;
};

}  // namespace saekin::server::couchbase
