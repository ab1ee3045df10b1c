#include "storage/engine/reads.h"

#include <mutex>

#include "storage/engine/commands.h"

namespace saekin::storage {
namespace {

// The result of looking for a key, with its shard still locked.
struct Found {
  Shard& shard;
  std::unique_lock<ShardMutex> lock;
  UnixTime now;
  Item* item;
};

Found find_visible(Engine& engine, const Key& key) {
  Shard& shard = engine.shards.shard_of(key);
  std::unique_lock lock(shard.mutex());
  const UnixTime now = engine.clock.now();
  Item* item = shard.find_stored(key, now);
  if (item != nullptr && item->kept && !is_visible(engine, key, *item, now)) {
    item = nullptr;
  }
  return {shard, std::move(lock), now, item};
}

void note_state_before(const Item& item, Fetched& fetched) {
  fetched.access_before = item.access;
  fetched.expiry_before = item.expiry;
}

// Notes the read, decides who recaches, and moves the item into `fetched`.
void finish_fetch(Found found, const Fetch& request, Fetched& fetched) {
  Item& item = *found.item;
  if (request.counts_as_read) {
    found.shard.note_read(item, found.now);
  }
  const UnixTime expiry = request.recaches_by_new_expiry ? item.expiry : fetched.expiry_before;
  const bool needs_recache =
      fetched.created || item.access.stale || expiry < request.recache_before;
  if (needs_recache && request.may_win_recache && !item.access.recache_won) {
    item.access.recache_won = true;
    fetched.won_recache = true;
  }
  fetched.item = {std::move(found.lock), &item};
}

[[gnu::noinline]] Fetched change_and_fetch(Engine& engine, const Key& key, const Fetch& request) {
  Fetched fetched{Outcome::ok};
  Transaction transaction(engine);
  transaction.include(key);
  const Result result = transaction.run([&](Plan& plan) {
    LockedSlot slot(plan, key);
    if (slot.item() != nullptr) {
      note_state_before(*slot.item(), fetched);
    }
    return plan_command(slot, request);
  });
  if (result.outcome != Outcome::ok) {
    return Fetched::failure(result);
  }

  Shard& shard = engine.shards.shard_of(key);
  Found found{shard, transaction.release_shard(), transaction.now(), shard.table().find(key)};
  fetched.created = result.created;
  if (result.created) {
    note_state_before(*found.item, fetched);
  } else if (request.lock_seconds != 0) {
    found.item->access.lock_through(found.now + request.lock_seconds);
  }
  finish_fetch(std::move(found), request, fetched);
  return fetched;
}

}  // namespace

LockedItem get_item(Engine& engine, const Key& key, bool counts_as_read) {
  Found found = find_visible(engine, key);
  if (found.item != nullptr && counts_as_read) {
    found.shard.note_read(*found.item, found.now);
  }
  return {std::move(found.lock), found.item};
}

LockedItem get_item_or_tombstone(Engine& engine, const Key& key) {
  Shard& shard = engine.shards.shard_of(key);
  std::unique_lock lock(shard.mutex());
  const UnixTime now = engine.clock.now();
  const Item* const item = shard.find_stored(key, now);
  return {std::move(lock), item != nullptr && is_present(engine, key, *item, now) ? item : nullptr};
}

Fetched fetch_item(Engine& engine, const Key& key, const Fetch& request) {
  if (request.may_change()) {
    return change_and_fetch(engine, key, request);
  }
  Found found = find_visible(engine, key);
  if (found.item == nullptr) {
    return {Outcome::not_found};
  }
  Fetched fetched{Outcome::ok};
  note_state_before(*found.item, fetched);
  finish_fetch(std::move(found), request, fetched);
  return fetched;
}

void note_valid_json(Engine& engine, const Key& key, std::string_view value) {
  const Found found = find_visible(engine, key);
  if (found.item != nullptr && !found.item->chained && found.item->short_value() == value) {
    found.item->access.known_json = true;
  }
}

Result unlock_item(Engine& engine, const Key& key, uint64_t cas) {
  const Found found = find_visible(engine, key);
  if (found.item == nullptr) {
    return {Outcome::not_found};
  }
  if (!found.item->access.is_locked(found.now)) {
    return {Outcome::not_locked};
  }
  if (cas != found.item->cas) {
    return refuse(causes::item_locked);
  }
  found.item->access.note_access(found.now);
  return {Outcome::ok};
}

}  // namespace saekin::storage
