#pragma once

#include <cstdint>

namespace saekin::storage {

// Items that have expired or been flushed count as present until they are reclaimed.
struct Statistics {
  uint64_t items = 0;
  uint64_t item_bytes = 0;  // headers, keys and values
  uint64_t evictions = 0;
  uint64_t reclaimed = 0;  // items dropped after expiry or a flush

  Statistics& operator+=(const Statistics& other) {
    items += other.items;
    item_bytes += other.item_bytes;
    evictions += other.evictions;
    reclaimed += other.reclaimed;
    return *this;
  }
};

}  // namespace saekin::storage
