#include "storage/recovery/headroom.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <stdexcept>

#include "storage/base/unicode.h"

namespace saekin::storage {
namespace {

// A server that was full must still start, even if its data takes a little more memory this time.
constexpr size_t used_percent_max = 110;

constexpr size_t ceiling_percent_usable = 90;

}  // namespace

Headroom::Headroom(Engine& engine)
    : engine_(engine),
      kept_bytes_max_(engine.memory_bytes / 100 * KeptQuota::percent_at_start_max),
      limit_bytes_(engine.memory_bytes.load()) {
  engine.shards.quota().set_memory_bytes(memory_bytes_max);
}

void Headroom::restore_limits() {
  ShardSet& shards = engine_.shards;
  shards.set_memory_bytes(engine_.memory_bytes);
  while (shards.reclaimer().shrink()) {
  }
  const size_t used_bytes = shards.pool().blocks_in_use() * block_bytes;
  if (shards.quota().used_bytes() > kept_bytes_max_ ||
      used_bytes > engine_.memory_bytes / 100 * used_percent_max) {
    refuse_start();
  }
}

// Returns the new limit. Another thread may have raised it already.
size_t Headroom::raise_limit_above(size_t limit_tried) {
  const std::lock_guard lock(mutex_);
  if (limit_bytes_ > limit_tried) {
    return limit_bytes_;
  }
  const size_t bytes =
      std::min(limit_bytes_ / 4 * 5, engine_.memory_bytes_ceiling / 100 * ceiling_percent_usable);
  if (bytes <= limit_bytes_) {
    refuse_start();
  }
  engine_.shards.pool().set_limit(bytes);
  limit_bytes_ = bytes;
  return bytes;
}

void Headroom::note_excess(const Key& key) {
  const std::lock_guard lock(mutex_);
  if (first_key_in_excess_.empty()) {
    first_key_in_excess_ = key.bytes;
  }
}

void Headroom::refuse_start() const {
  throw std::runtime_error(absl::StrCat(
      engine_.evicts ? "the kept items" : "with -M nothing may be evicted, and the items",
      " no longer fit in -m ", engine_.memory_bytes / 1024 / 1024, ": memory ran out at ",
      quote(first_key_in_excess_), ". Nothing was changed; start with a larger -m"));
}

}  // namespace saekin::storage
