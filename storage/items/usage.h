#pragma once

#include <cstdint>

#include "storage/expiry.h"

namespace saekin::storage {

// What has become of an item since it was written.
struct Usage {
  static constexpr unsigned time_bits = 28;  // eight years
  static constexpr uint32_t time_mask = (uint32_t{1} << time_bits) - 1;

  uint32_t accessed_at : time_bits;  // the low bits of the time of the last read or write
  bool fetched : 1;
  bool stale : 1;       // still served, but known to be out of date
  bool claimed : 1;     // a client has been told to refill it
  bool binary_key : 1;  // its writer spelled the key in base64

  uint32_t idle_seconds(UnixTime now) const { return (now - accessed_at) & time_mask; }
};

static_assert(sizeof(Usage) == 4);

// What a write chooses about an item, beyond its contents.
struct Marks {
  uint64_t chosen_cas = 0;  // 0 leaves the choice to the store
  bool binary_key = false;
  bool stale = false;
  bool claimed = false;
  bool kept = false;  // once kept, a key stays so for as long as it has an item
};

}  // namespace saekin::storage
