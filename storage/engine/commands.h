// What each command means for a stored item. A command checks its conditions and adds its change to
// the plan. It may be planned several times before it is committed.

#pragma once

#include "storage/engine/locked_slot.h"
#include "storage/engine/operations.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {

Result plan_command(LockedSlot& slot, const Write& request);
Result plan_command(LockedSlot& slot, const Count& request);
Result plan_command(LockedSlot& slot, const Remove& request);
Result plan_command(LockedSlot& slot, const Invalidate& request);
// Plans only the changes that the fetch makes: it creates, touches or locks the item.
Result plan_command(LockedSlot& slot, const Fetch& request);

// Does what the command needs before its transaction takes any lock.
inline void prepare_command(Transaction& transaction, const Key& key, const Write& request) {
  if (request.mode != WriteMode::set || request.cas || request.keeps_expiry) {
    transaction.protect_items();
  }
  if (is_concatenation(request.mode)) {
    transaction.prepare_to_copy(key, request.contents.value.size());
  }
}
inline void prepare_command(Transaction& transaction, const Key& key, const Invalidate& request) {
  transaction.protect_items();
  if (request.attributes.chosen_cas != 0) {
    transaction.prepare_to_copy(key, 0);
  }
}
void prepare_command(Transaction& transaction, const Key& /*key*/, const auto& /*request*/) {
  transaction.protect_items();
}

// Commits one command as a transaction of its own.
Result run_command(Engine& engine, const Key& key, const auto& request,
                   const Extraction* extraction = nullptr, const Permit* permit = nullptr) {
  Transaction transaction(engine);
  transaction.limit_cascades(permit);
  transaction.include(key);
  if (extraction != nullptr) {
    transaction.include_targets(key, *extraction);
  }
  prepare_command(transaction, key, request);
  return transaction.run([&](Plan& plan) {
    LockedSlot slot(plan, key, extraction);
    return plan_command(slot, request);
  });
}

}  // namespace saekin::storage
