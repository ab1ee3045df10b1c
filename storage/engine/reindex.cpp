#include "storage/engine/reindex.h"

#include <algorithm>
#include <mutex>
#include <string>

#include "storage/engine/declared_keys.h"
#include "storage/engine/removal.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {
namespace {

constexpr size_t records_per_step = 4;

// A record as it was at one moment. JSON is never parsed under a lock, so the pass works on a copy.
struct RecordCopy {
  uint64_t cas;
  bool has_expired;
  bool is_tombstone;
  std::string value;
  std::string xattrs;
  std::string index_keys;
};

std::optional<RecordCopy> copy_record(Engine& engine, const Key& key) {
  Shard& shard = engine.shards.shard_of(key);
  const std::lock_guard lock(shard.mutex());
  const Item* const item = shard.table().find(key);
  if (item == nullptr) {
    return std::nullopt;
  }
  RecordCopy copy{item->cas,
                  item->expiry <= engine.clock.now(),
                  item->is_tombstone(),
                  item->value(),
                  item->xattrs(),
                  std::string(item->index_keys_bytes(), '\0')};
  item->copy_index_keys(copy.index_keys.data());
  return copy;
}

// Only a follower can have such an item: its leader has evicted it, and then declared its key. The
// item is still where a plain key belongs.
void drop_stale_cache_item(Engine& engine, const KeyName& name) {
  Key key{name.bytes, hash_key(name.collection, name.bytes, engine.hash_seed)};
  Transaction transaction(engine, Origin::purge);
  transaction.include(key);
  static_cast<void>(transaction.run([&](Plan& plan) {
    if (const Target target = plan.target_of(key); target.stored && !target.stored->kept) {
      plan.add(Change::removal_of(key), target);
    }
    return Result{Outcome::ok};
  }));
}

}  // namespace

Reindex::Step Reindex::step() {
  if (waiting_.empty()) {
    if (has_walked_all_) {
      return Step::finished;
    }
    has_walked_all_ = !engine_.shards.walk(
        cursor_, [this](const Item& item) { consider(item); }, /*visits_expired_kept_items=*/true);
    for (const KeyName& name : std::exchange(stale_cache_items_, {})) {
      drop_stale_cache_item(engine_, name);
    }
    return Step::more;
  }
  for (size_t count = 0; count < records_per_step && !waiting_.empty(); ++count) {
    if (!visit(engine_.rules.route(waiting_.back()))) {
      return Step::short_of_memory;
    }
    waiting_.pop_back();
  }
  return Step::more;
}

// The item's shard is locked.
void Reindex::consider(const Item& item) {
  ++items_;
  if (!engine_.has_collection(item.collection())) {
    return;
  }
  const Key key = engine_.rules.route(item.collection(), item.key());
  if (!item.kept && key.is_always_kept()) {
    stale_cache_items_.push_back(item.name());
    return;
  }
  Proposal* const proposal = engine_.proposal.get();
  const bool is_rerouted = proposal != nullptr && proposal->reroutes(key);
  if (proposal != nullptr && !is_rerouted && item.expiry > engine_.clock.now()) {
    const std::string xattrs = item.xattrs();
    proposal->check_item(
        key, {.expiry = item.expiry, .xattrs = xattrs, .is_tombstone = item.is_tombstone()});
  }
  if (is_rerouted || has_changing_index(key)) {
    waiting_.push_back(item.name());
  }
}

bool Reindex::has_changing_index(const Key& key) const {
  const auto is_changing = [](const IndexSchema& index) {
    return index.state != IndexState::active && index.state != IndexState::vacant;
  };
  return key.kind == KeyKind::record &&
         std::ranges::any_of(engine_.rules[key.rule].record->indexes, is_changing);
}

// Returns false if memory is short.
bool Reindex::visit(const Key& key) {
  if (engine_.proposal && engine_.proposal->reroutes(key)) {
    check_rerouted(key);
    return true;
  }
  Outcome outcome = Outcome::contended;
  while (outcome == Outcome::contended) {
    outcome = try_to_reindex(key);
  }
  return outcome == Outcome::ok;
}

// An item that has expired is no violation, but it must be gone before its key changes its meaning.
void Reindex::check_rerouted(const Key& key) {
  std::vector<KeyName> names{key.name()};
  remove_expired(engine_, names);
  Shard& shard = engine_.shards.shard_of(key);
  const std::lock_guard lock(shard.mutex());
  if (shard.find_stored(key, engine_.clock.now()) != nullptr) {
    engine_.proposal->check_item(key, {});
  }
}

// An expired record gives up all its keys, because another record may own them by now.
Outcome Reindex::try_to_reindex(const Key& key) {
  const std::optional<RecordCopy> copy = copy_record(engine_, key);
  if (!copy) {
    return Outcome::ok;
  }
  Contents contents{
      .value = copy->value, .xattrs = copy->xattrs, .is_tombstone = copy->is_tombstone};
  const Extraction extraction =
      copy->has_expired ? Extraction() : prepare_write(engine_, key, {.contents = contents});
  if (extraction.encoded_keys == copy->index_keys && extraction.proposed_cause == nullptr) {
    return Outcome::ok;
  }
  contents.index_keys = extraction.encoded_keys;

  Transaction transaction(engine_, Origin::reindex);
  transaction.include(key);
  transaction.include_targets(key, extraction);
  AccessState access{};
  const Result result = transaction.run([&](Plan& plan) -> Result {
    Shard& shard = engine_.shards.shard_of(key);
    Item* const stored = shard.table().find(key);
    if (stored == nullptr || stored->cas != copy->cas ||
        (stored->expiry <= plan.now) != copy->has_expired) {
      return {Outcome::contended};
    }
    access = stored->access;
    contents.flags = stored->flags();
    contents.expiry = stored->expiry;
    plan.judge_extraction(key, extraction);
    plan.add({.declared = true,
              .collection = key.collection,
              .key = key.bytes,
              .contents = contents,
              .attributes = stored->attributes(),
              .number = stored->cas},
             {key, &shard, stored});
    return {Outcome::ok};
  });
  if (result.outcome == Outcome::ok) {  // No client may notice the write, so even a lock stays.
    engine_.shards.shard_of(key).table().find(key)->access = access;
    growth_bytes_ += std::ssize(extraction.encoded_keys) - std::ssize(copy->index_keys);
  }
  return result.outcome;
}

}  // namespace saekin::storage
