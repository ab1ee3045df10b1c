#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "storage/engine/engine.h"

namespace saekin::storage {

// Lets a load exceed the memory limits for a time. Data that fitted before may not fit while it is
// loaded, because the files can hold items that they remove later, and records are written twice.
class Headroom {
 public:
  explicit Headroom(Engine& engine);

  // Runs `write`. If that finds no memory and the item may not be evicted, it raises the limit and
  // runs `write` again. It throws std::runtime_error if the limit cannot be raised any further.
  // Several threads may call this at once.
  Result fit(const Key& key, bool kept, auto write) {
    size_t limit_tried = limit_bytes_;
    Result result = write();
    if (result.outcome == Outcome::no_memory && (kept || !engine_.evicts)) {
      note_excess(key);
      while (result.outcome == Outcome::no_memory) {
        limit_tried = raise_limit_above(limit_tried);
        result = write();
      }
    } else if (kept && engine_.shards.quota().used_bytes() > kept_bytes_max_) {
      note_excess(key);
    }
    return result;
  }

  // Throws std::runtime_error if the items that may not be evicted exceed the limits.
  void restore_limits();

 private:
  size_t raise_limit_above(size_t limit_tried);
  void note_excess(const Key& key);
  [[noreturn]] void refuse_start() const;

  Engine& engine_;
  const size_t kept_bytes_max_;
  std::mutex mutex_;  // This guards changes to the two members below.
  std::atomic<size_t> limit_bytes_;
  std::string first_key_in_excess_;
};

}  // namespace saekin::storage
