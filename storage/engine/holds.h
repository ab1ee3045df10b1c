#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/index/sorted_lists.h"
#include "storage/schema/rule_table.h"

namespace saekin::storage {

// A staged record or child holds what it will need when it is unstaged: its unique values, the
// records that it will refer to, or its own record. storage/schema/staging.h explains staging.
//
// Holds are derived from the items, as index entries are. The caller holds mutex(), except where
// noted.
class Holds {
 public:
  struct Hold {
    std::string claim;   // This is a hash of a rule and of an index key or an id.
    std::string holder;  // This is a record's rule, and the part of the key after its prefix.

    auto operator<=>(const Hold&) const = default;
  };

  Holds(const RuleTable& rules, BlockPool& pool, KeptQuota& quota)
      : rules_(rules), lists_(pool, quota, /*has_expiries=*/false) {}

  ShardMutex& mutex() { return lists_.mutex(); }
  // These two need no lock.
  bool empty() const { return size_ == 0; }
  // Returns the holds of an item with this staging note, in order.
  std::vector<Hold> of(const Key& key, std::string_view note) const;

  // Counts the holds on this text, apart from that of `key`. The count stops at `count_max`.
  size_t count_others(RuleNumber rule, std::string_view text, const Key& key,
                      size_t count_max = 1) const;
  // Returns the staged item that follows `position`, and moves that on. It starts out empty.
  std::optional<KeyName> next_holder(std::string& position) const;

  size_t blocks_needed(size_t additions) const { return lists_.blocks_needed(additions); }
  void add(std::span<const Hold> holds, Reservation& reservation) noexcept;
  void remove(std::span<const Hold> holds) noexcept;

 private:
  std::string holder_of(const Key& key) const;

  const RuleTable& rules_;
  SortedLists lists_;  // Each claim has a list. The one with an empty name has every holder.
  std::atomic<size_t> size_{0};
};

}  // namespace saekin::storage
