#include "storage/engine/restatement.h"

#include <mutex>
#include <string>

#include "storage/engine/locked_slot.h"
#include "storage/engine/transaction.h"
#include "storage/schema/catalog.h"

namespace saekin::storage {
namespace {

bool restate(Engine& engine, const Change& change) {
  return Transaction(engine, Origin::compaction).commit(change).outcome == Outcome::ok;
}

void add_item(Plan& plan, const Key& key) {
  if (const Item* const item = LockedSlot(plan, key).item()) {
    plan.add({.kind = Change::Kind::put,
              .declared = key.is_declared(),
              .key = key.bytes,
              .contents = {plan.scratch.copy_value(*item), item->flags(), item->expiry},
              .attributes = item->attributes(),
              .number = item->cas});
  }
}

void add_lease(Plan& plan, const Key& sequence) {
  if (const auto limit = plan.engine.rule_data[sequence.rule].lease.limit()) {
    plan.add({.kind = Change::Kind::lease, .key = sequence.bytes, .number = *limit});
  }
}

}  // namespace

bool restate_item(Engine& engine, const Key& key) {
  Transaction transaction(engine, Origin::compaction);
  transaction.include(key);
  transaction.prepare_to_copy(key, 0);
  const Result result = transaction.run([&](Plan& plan) {
    add_item(plan, key);
    if (key.kind == KeyKind::sequence) {
      add_lease(plan, key);
    }
    return Result{Outcome::ok};
  });
  return result.outcome == Outcome::ok;
}

bool restate_engine(Engine& engine) {
  const Schema& schema = engine.rules.schema();
  if (!schema.empty()) {
    const std::string catalog = encode_catalog(schema);
    if (!restate(engine, {.kind = Change::Kind::catalog, .contents = {catalog}})) {
      return false;
    }
  }
  for (const SequenceSchema& sequence : schema.sequences) {
    if (!restate_item(engine, engine.rules.route(sequence.key))) {
      return false;
    }
  }
  const std::lock_guard lock(engine.control_mutex);
  return engine.flush_at == never ||
         restate(engine, {.kind = Change::Kind::flush_at, .number = engine.flush_at});
}

}  // namespace saekin::storage
