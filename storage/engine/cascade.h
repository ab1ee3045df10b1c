#pragma once

#include <cstddef>
#include <set>
#include <string_view>
#include <utility>

#include "storage/engine/plan.h"
#include "storage/schema/permit.h"

namespace saekin::storage {

// Adds to a plan the removals that follow from it, and checks its references:
//
// - A listed child goes with its record, and also when an expired record is replaced.
// - A record that refers to a removed one goes too, or else stops the plan.
//
// A key that the request itself changes is left to that change.
class Cascade {
 public:
  // Whether the plan removes a record to which others can refer, or stages that. Those can be in
  // any shard.
  static bool needs_all_locks(const Plan& plan);

  explicit Cascade(Plan& plan) : plan_(plan), requested_changes_(plan.batch.size()) {}

  // These three return why the plan must be refused, if it must.
  Refusal add_removals();
  Refusal check_removals(const Permit& permit) const;
  Refusal check_references();

  size_t added_removals() const { return plan_.batch.size() - requested_changes_; }

 private:
  bool loses_children(size_t change) const;
  void remove_children(const Key& record);
  void remove_referrers(const Key& record);
  void for_each_referrer(RuleNumber reference, const Key& record, auto visit);
  Refusal check_that_nothing_refers_to(const Key& record);
  Refusal check_targets_of(const Key& record, std::string_view index_keys);
  bool is_changed(const Key& record) const;
  bool is_removed_referrer(const Key& record) const {
    return removed_referrers_.contains({record.collection, record.bytes});
  }
  bool exists_afterwards(const Key& record) const;

  Plan& plan_;
  const size_t requested_changes_;
  std::set<std::pair<CollectionId, std::string_view>> removed_referrers_;
};

}  // namespace saekin::storage
