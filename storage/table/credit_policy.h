#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "storage/table/item.h"

namespace saekin::storage {

// The credits that an item loses when its segment reaches the front of the queue.
struct EvictionCost {
  uint8_t if_unread = 0;  // No client has read the item since it was written.
  uint8_t if_read = 0;

  uint8_t of(const Item& item) const { return item.access.fetched ? if_read : if_unread; }
};

// The eviction policy, which approximates GreedyDual-Size with a CLOCK. An item loses a credit each
// time its segment reaches the front of the queue, and is evicted when it has none left. It gains
// credit when it is written or read. An item that is smaller than the typical one is worth more,
// because it saves a miss for less memory.
class CreditPolicy {
 public:
  static constexpr uint8_t credit_max = 15;

  void on_read(Item& item) const {
    const unsigned earned = worth(item);
    const unsigned most = std::min<unsigned>(reads_remembered * earned, credit_max);
    if (item.credit < most) {  // A hot item's cache line stays clean.
      item.credit = static_cast<uint8_t>(std::min(item.credit + earned, most));
    }
  }

  // Call this when the item has been written to the open segment. Its first way through the queue
  // stands for one credit.
  void on_append(Item& item, uint8_t inherited_credit) {
    observe(static_cast<float>(item.total_bytes()));
    item.credit = std::max(inherited_credit, static_cast<uint8_t>(worth(item) - 1));
  }

  // Call this when the item has been overwritten in place, which may be near the front of the
  // queue.
  static void on_rewrite(Item& item) { item.credit = std::max<uint8_t>(item.credit, 1); }

 private:
  static constexpr float typical_item_worth = 1.25F;
  // With more, items that were popular long ago would crowd out those that are popular now.
  static constexpr unsigned reads_remembered = 2;
  static constexpr float observed_bytes_max = 256 * 1024;

  // Returns a number from 1 to one more than credit_max.
  unsigned worth(const Item& item) const {
    const auto bytes = static_cast<float>(item.total_bytes());
    const float exact = typical_item_worth * typical_bytes_ / bytes;
    return static_cast<unsigned>(std::clamp<float>(exact, 1, credit_max + 1));
  }

  void observe(float bytes) {
    observed_bytes_ = std::min(observed_bytes_ + bytes, observed_bytes_max);
    const float share = std::min(bytes / observed_bytes_, 1.0F);
    typical_bytes_ += (bytes - typical_bytes_) * share;
  }

  // This is the mean size of recently written items, weighted by their size.
  float typical_bytes_ = 0;
  float observed_bytes_ = 0;
};

}  // namespace saekin::storage
