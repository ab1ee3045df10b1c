#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/commands/counters.h"
#include "server/commands/statistics.h"
#include "storage/store.h"

namespace saekin::server {

// The store's operations with their statistics kept, whatever protocol asks. One for each thread.
class Commands {
 public:
  Commands(storage::Store& store, Statistics& statistics, Counters& counters)
      : store_(store), statistics_(statistics), counters_(counters) {}

  // For hashing, prefetching, limits and the time.
  const storage::Store& store() const { return store_; }

  storage::LockedItem get(const storage::Key& key);
  storage::LockedItem touch(const storage::Key& key, storage::UnixTime expiry);
  storage::Result write(const storage::Key& key, const storage::Write& request);
  storage::Result refuse_oversized(const storage::Key& key, storage::WriteMode mode);
  storage::Result count(const storage::Key& key, const storage::Count& request);
  storage::Result remove(const storage::Key& key, std::optional<uint64_t> cas);
  void flush(storage::UnixTime when);
  std::optional<std::vector<Stat>> report(std::string_view group) {
    return statistics_.report(group);
  }

 private:
  void count_refusal(storage::Outcome outcome);

  storage::Store& store_;
  Statistics& statistics_;
  Counters& counters_;
};

}  // namespace saekin::server
