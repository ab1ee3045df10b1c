#include "storage/engine/apply.h"

#include <algorithm>

#include "storage/engine/tallies.h"

namespace saekin::storage {
namespace {

// A dropped collection's items are invisible from now on, and a sweep frees them later.
void apply_collections(const Plan& plan, Position position) noexcept {
  Engine& engine = plan.engine;
  const Collections& next = **plan.collections;
  const auto remains = [&](const Collection& each) { return next.find(each.id) != nullptr; };
  if (!std::ranges::all_of(engine.collections->all(), remains)) {
    engine.version_of_last_drop = next.version();
  }
  carry_tallies_over(*engine.collections, next);
  engine.rules.bind(next);
  if (engine.proposal) {
    engine.proposal->next().bind(next);
  }
  engine.collections = *plan.collections;
  engine.collections_position = position;
  engine.collections_version = next.version();
}

}  // namespace

void apply_to_item(const Plan& plan, const Change& change, const Target& target,
                   Reservation& reservation) noexcept {
  Engine& engine = plan.engine;
  const auto& [key, shard, stored] = target;
  if (key.is_declared()) {
    tally_declared_change(plan, change, target);
  }
  const ShardSize size_before = size_of(*shard);

  if (change.is_delta()) {
    engine.delta_keys.add(key);
    engine.replay_copy_bytes += change.contents.value.size();
  }
  if (change.writes_value()) {
    shard->put(key, stored, change.contents, change.number, change.attributes, plan.now,
               reservation);
  } else if (change.kind == Change::Kind::touch) {
    shard->touch(*stored, change.contents.expiry, change.number, change.attributes, plan.now);
  } else if (stored != nullptr) {
    shard->remove(key.hash, *stored, plan.now);
  }
  if (key.collection != default_collection) {
    tally_in_collection(engine, key.collection, size_before, size_of(*shard));
  }
}

[[gnu::noinline]] void apply_to_engine(const Plan& plan, const Change& change, const Target& target,
                                       Position position) noexcept {
  Engine& engine = plan.engine;
  if (change.kind == Change::Kind::lease) {
    engine.rule_data[target.key.rule].lease.renew(change.number, position, plan.now);
  } else if (change.kind == Change::Kind::flush_at) {
    engine.flush_at = static_cast<UnixTime>(change.number);
  } else if (change.kind == Change::Kind::flush) {
    engine.flush_at = never;
    for (const auto& shard : engine.shards.all()) {
      shard->flush();
    }
  } else if (change.kind == Change::Kind::time) {
    engine.clock.advance_to(TimePoint(std::chrono::seconds(change.contents.expiry)));
    for (const auto& shard : engine.shards.all()) {
      shard->raise_cas(change.number);
    }
  } else if (change.kind == Change::Kind::collections) {
    apply_collections(plan, position);
  }
}

[[gnu::noinline]] void report_to_proposal(const Plan& plan) noexcept {
  Proposal& proposal = *plan.engine.proposal;
  for (size_t index = 0; index < plan.batch.size(); ++index) {
    if (plan.batch[index].leaves_item() && plan.origin != Origin::reindex) {
      proposal.check_item(plan.targets[index].key, plan.batch[index].contents);
    }
  }
  if (plan.violations) {
    std::ranges::for_each(*plan.violations, [&](const Violation& each) { proposal.note(each); });
  }
}

}  // namespace saekin::storage
