#include "storage/engine/removal.h"

#include <mutex>

#include "storage/engine/commands.h"

namespace saekin::storage {
namespace {

Result remove_if(Engine& engine, const Key& key, Origin origin, auto condition) {
  Transaction transaction(engine, origin);
  transaction.include(key);
  return transaction.run([&](Plan& plan) -> Result {
    Shard& shard = engine.shards.shard_of(key);
    Item* const stored = shard.table().find(key);
    if (stored == nullptr || !condition(*stored, plan.now)) {
      return {Outcome::not_found};
    }
    plan.add(Change::removal_of(key), {key, &shard, stored});
    return {Outcome::ok};
  });
}

}  // namespace

Result remove_stored(Engine& engine, const Key& key, Origin origin) {
  return remove_if(engine, key, origin, [](const Item&, UnixTime) { return true; });
}

void remove_cache_item(Engine& engine, const Key& key) {
  Transaction transaction(engine);
  transaction.include(key);
  static_cast<void>(transaction.run([&](Plan& plan) {
    LockedSlot slot(plan, key);
    const bool is_kept = slot.item() != nullptr && slot.item()->kept;
    return is_kept ? Result{Outcome::ok} : plan_command(slot, Remove{});
  }));
}

void remove_expired(Engine& engine, std::vector<KeyName>& keys) {
  constexpr size_t removals_per_call_max = 4096;
  const auto has_expired = [&](const Item& item, UnixTime now) {
    return item.expiry <= now && !engine.is_follower;
  };
  if (engine.is_follower) {
    keys.clear();
  }
  for (size_t removals = 0; !keys.empty() && removals < removals_per_call_max;) {
    const Result result =
        remove_if(engine, engine.rules.route(keys.back()), Origin::live, has_expired);
    keys.pop_back();
    removals += 1 + result.cascaded_keys;
    if (result.outcome == Outcome::disk_full) {
      keys.clear();
    }
  }
}

Result flush_cache(Engine& engine, UnixTime when) {
  const std::lock_guard lock(engine.control_mutex);
  Transaction transaction(engine);
  if (when > engine.clock.now()) {
    return transaction.commit({.kind = Change::Kind::flush_at, .number = when});
  }
  transaction.include_all_shards();
  return transaction.commit({.kind = Change::Kind::flush});
}

}  // namespace saekin::storage
