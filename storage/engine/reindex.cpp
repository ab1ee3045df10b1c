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

// Returns the parts of the item that say whether it expires, now or once it is unstaged.
Contents lifetime_of(const Item& item, std::string_view xattrs) {
  return {.expiry = item.expiry, .xattrs = xattrs, .is_tombstone = item.is_tombstone()};
}

// Only a follower can have such an item: its leader has evicted it, and then declared its key. The
// item is still where a plain key belongs.
void drop_stale_cache_item(Engine& engine, const KeyName& name) {
  const Key key{.bytes = name.bytes,
                .hash = hash_key(name.collection, name.bytes, engine.hash_seed),
                .collection = name.collection};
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
  if (!stale_cache_items_.empty()) {
    drop_stale_cache_item(engine_, stale_cache_items_.back());
    stale_cache_items_.pop_back();
  } else if (!suspects_.empty()) {
    check_suspect(engine_.rules.route(suspects_.back()));
    suspects_.pop_back();
  } else if (!records_.empty()) {
    for (size_t count = 0; count < records_per_step && !records_.empty(); ++count) {
      if (!reindex(engine_.rules.route(records_.back()))) {
        return Step::short_of_memory;
      }
      records_.pop_back();
    }
  } else if (!has_walked_all_) {
    has_walked_all_ = !engine_.shards.walk(
        cursor_, [this](const Item& item) { consider(item); }, /*visits_expired_kept_items=*/true);
  } else {
    return Step::finished;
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
  if (engine_.proposal &&
      engine_.proposal->cause_to_refuse(key, lifetime_of(item, item.xattrs())) != nullptr) {
    suspects_.push_back(item.name());
  }
  if (has_changing_index(key)) {
    records_.push_back(item.name());
  }
}

bool Reindex::has_changing_index(const Key& key) const {
  const auto is_changing = [](const IndexSchema& index) {
    return index.state != IndexState::active && index.state != IndexState::vacant;
  };
  return key.kind == KeyKind::record &&
         std::ranges::any_of(engine_.rules[key.rule].record->indexes, is_changing);
}

// An item that has expired is no violation, but it must be gone before the new rules take effect.
// Its removal also shows whether any record refers to it.
void Reindex::check_suspect(const Key& key) {
  std::vector<KeyName> names{key.name()};
  remove_expired(engine_, names);
  Shard& shard = engine_.shards.shard_of(key);
  const std::lock_guard lock(shard.mutex());
  if (const Item* const item = shard.find_stored(key, engine_.clock.now())) {
    engine_.proposal->check_item(key, lifetime_of(*item, item->xattrs()));
  }
}

// Returns false if memory is short.
bool Reindex::reindex(const Key& key) {
  Outcome outcome = Outcome::contended;
  while (outcome == Outcome::contended) {
    outcome = try_to_reindex(key);
  }
  return outcome == Outcome::ok;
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
  set_index_keys(contents, extraction);

  Transaction transaction(engine_, Origin::reindex);
  transaction.include(key);
  transaction.include_targets(key, extraction);
  AccessState access{};
  ptrdiff_t growth_bytes = 0;
  const Result result = transaction.run([&](Plan& plan) -> Result {
    Shard& shard = engine_.shards.shard_of(key);
    Item* const stored = shard.table().find(key);
    if (stored == nullptr || stored->cas != copy->cas ||
        (stored->expiry <= plan.now) != copy->has_expired) {
      return {Outcome::contended};
    }
    access = stored->access;
    growth_bytes = kept_charge(key.bytes, contents) - kept_charge(stored);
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
    growth_bytes_ += growth_bytes;
  }
  return result.outcome;
}

}  // namespace saekin::storage
