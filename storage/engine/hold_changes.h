#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "storage/engine/plan.h"
#include "storage/table/memory_demand.h"

namespace saekin::storage {

// The changes to the holds that follow from a plan. It keeps the holds locked while it exists.
//
// An SDK cannot undo a transaction after its commit point, so unstaging must never break a rule.
// check() therefore refuses to stage a change unless it could be unstaged alone, at once, and it
// refuses every other change that would take away what a staged one needs.
class HoldChanges {
 public:
  // Whether the plan stages a change, or any item has one staged.
  static bool are_needed(const Plan& plan);

  // The plan must have its cascades, and must outlive this object.
  explicit HoldChanges(Plan& plan);
  ~HoldChanges();

  Refusal check() const;
  void add_to(MemoryDemand& demand) const;
  // A removal can give back a block that the reservation has counted on, so removals come last.
  void add(Reservation& reservation) const noexcept { holds_.add(added_, reservation); }
  void remove() const noexcept { holds_.remove(removed_); }

 private:
  // One change to a record or a child, with the item's staging note before and after it.
  struct Step {
    size_t change;
    Key key;
    std::string_view old_note;
    std::string_view new_note;
  };

  Refusal check_step(const Step& step) const;
  Refusal check_removal(const Step& step) const;
  Refusal check_unique_keys(const Key& record, EncodedKeys keys, bool are_staged) const;
  Refusal check_targets(const Key& record, std::string_view index_keys) const;
  Refusal check_staged_removal(const Key& record) const;
  Refusal check_nothing_holds(const Key& record) const;
  const Cause* check_staged_child(const Key& child) const;
  const Cause* check_room_for_child(const Key& child, bool is_staged) const;
  const Cause* check_will_remain(const Key& record) const;
  bool has_held_children(const Key& record) const;

  Plan& plan_;
  Holds& holds_;
  const std::lock_guard<ShardMutex> lock_;
  std::vector<Step> steps_;
  std::vector<Holds::Hold> added_;
  std::vector<Holds::Hold> removed_;
};

}  // namespace saekin::storage
