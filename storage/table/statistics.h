#pragma once

#include <cstdint>

namespace saekin::storage {

// Items that have expired or been flushed count as present until they are reclaimed.
struct Statistics {
  uint64_t items = 0;
  uint64_t item_bytes = 0;        // This counts headers, keys and values.
  uint64_t index_keys_bytes = 0;  // This part of item_bytes is never journaled.
  uint64_t extended_items = 0;    // These are in a named collection, or have xattrs.
  uint64_t evictions = 0;
  uint64_t evicted_unfetched = 0;
  uint64_t reclaimed = 0;  // These items were freed after they expired or were flushed.
  uint64_t reclaimed_unfetched = 0;
  uint64_t met_expired = 0;  // A request found these items before the sweep did.
  uint64_t met_flushed = 0;
  uint64_t declared_changes = 0;  // These changed an item that a rule matches.

  Statistics& operator+=(const Statistics& other) {
    items += other.items;
    item_bytes += other.item_bytes;
    index_keys_bytes += other.index_keys_bytes;
    extended_items += other.extended_items;
    evictions += other.evictions;
    evicted_unfetched += other.evicted_unfetched;
    reclaimed += other.reclaimed;
    reclaimed_unfetched += other.reclaimed_unfetched;
    met_expired += other.met_expired;
    met_flushed += other.met_flushed;
    declared_changes += other.declared_changes;
    return *this;
  }

  // Returns the counts minus those of an earlier time. The items and their bytes are unchanged.
  Statistics since(const Statistics& earlier) const {
    return {.items = items,
            .item_bytes = item_bytes,
            .index_keys_bytes = index_keys_bytes,
            .extended_items = extended_items,
            .evictions = evictions - earlier.evictions,
            .evicted_unfetched = evicted_unfetched - earlier.evicted_unfetched,
            .reclaimed = reclaimed - earlier.reclaimed,
            .reclaimed_unfetched = reclaimed_unfetched - earlier.reclaimed_unfetched,
            .met_expired = met_expired - earlier.met_expired,
            .met_flushed = met_flushed - earlier.met_flushed,
            .declared_changes = declared_changes - earlier.declared_changes};
  }
};

}  // namespace saekin::storage
