// What each kind of change does to the store. Only a Transaction calls these, in its last step: it
// holds the locks, has reserved the memory, and has journaled the plan.

#pragma once

#include "storage/engine/plan.h"

namespace saekin::storage {

// Applies a change that puts, touches or removes an item.
void apply_to_item(const Plan& plan, const Change& change, const Target& target,
                   Reservation& reservation) noexcept;
// Applies any other change. `position` is that of the plan's record in the journal. A catalog and
// a term are only journaled. The RuleChanger installs new rules afterwards, while no other thread
// uses the old ones.
void apply_to_engine(const Plan& plan, const Change& change, const Target& target,
                     Position position) noexcept;
// Tells the engine's proposal how the committed plan breaks the proposed rules, if it does.
void report_to_proposal(const Plan& plan) noexcept;

}  // namespace saekin::storage
