#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "storage/base/key.h"
#include "storage/base/position.h"
#include "storage/schema/rule_table.h"

namespace saekin::storage {

// Remembers how far the journal must be safe before a reply may show what a key holds, or that it
// holds nothing. A read of data that is already safe then waits for no disk and no follower.
//
// The positions are kept in a fixed table, by hash. Keys that share a slot share the higher
// position, so a reply may wait longer than it must, but never too little. A transaction notes its
// positions before it unlocks. Thread-safe, and takes no lock.
class SyncDependencies {
 public:
  SyncDependencies(const RuleTable& rules, bool covers_every_change);

  // If this is false, only the leases of sequences are noted.
  bool covers_every_change() const { return covers_every_change_; }

  // No other thread may use this object meanwhile.
  void note_new_rules() { leases_.resize(rules_.all().size()); }

  void note_key(const Key& key, Position position) noexcept;
  void note_index_key(RuleNumber rule, std::string_view index_key, Position position) noexcept;
  void note_flush(Position position) noexcept;
  // A step of a leader's clock can expire any item, a list of collections can drop any, and new
  // rules can give any key a value. Every reply therefore depends on those.
  void note_change_to_all(Position position) noexcept { last_change_to_all_ = position; }
  void note_lease(const Key& sequence, Position position) noexcept;

  // Call these after the operation whose reply is to be sent. The first needs
  // covers_every_change().
  Position position_for(const Key& key) const {
    return std::max<Position>(last_change_to(key), last_change_to_all_);
  }
  Position lease_position_for(const Key& sequence) const { return leases_[sequence.rule]; }

 private:
  static constexpr size_t slot_count = 16'384;

  Position last_change_to(const Key& key) const;
  Position position_of_page(const Key& key) const;
  Position position_at(uint64_t hash) const { return slots_[hash % slot_count]; }

  const RuleTable& rules_;
  const bool covers_every_change_;
  std::vector<std::atomic<Position>> slots_;
  std::deque<std::atomic<Position>> leases_;  // There is one for each rule.
  std::atomic<Position> last_flush_{0};
  std::atomic<Position> last_change_to_all_{0};
};

}  // namespace saekin::storage
