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
  LockedSlot slot(plan, key);
  slot.expose_xattrs();
  if (const Item* const item = slot.item()) {
    plan.add({.kind = Change::Kind::put,
              .declared = key.is_declared(),
              .collection = key.collection,
              .key = key.bytes,
              .contents = plan.scratch.copy_contents(*item),
              .attributes = item->attributes(),
              .number = item->cas});
  }
}

void add_lease(Plan& plan, const Key& sequence) {
  if (const auto limit = plan.engine.rule_data[sequence.rule].lease.limit()) {
    plan.add(lease_entry(sequence, *limit));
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
  for (const Key& sequence : engine.rules.sequences()) {
    if (!restate_item(engine, sequence)) {
      return false;
    }
  }
  const std::lock_guard lock(engine.control_mutex);
  if (engine.collections->version() != 0) {
    const std::string collections = engine.collections->encode();
    if (!restate(engine, {.kind = Change::Kind::collections, .contents = {collections}})) {
      return false;
    }
  }
  return engine.flush_at == never ||
         restate(engine, {.kind = Change::Kind::flush_at, .number = engine.flush_at});
}

}  // namespace saekin::storage
