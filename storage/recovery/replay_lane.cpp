#include "storage/recovery/replay_lane.h"

#include <algorithm>
#include <array>
#include <string>

#include "storage/engine/reads.h"
#include "storage/engine/removal.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {
namespace {

// A snapshot may already hold the result of a delta. The item's CAS then differs from the delta's
// base, and its value stays as it is. Returns false if there is nothing to apply.
[[gnu::noinline]] bool resolve_delta(Change& change, const Item* item, Scratch& scratch) {
  if (item == nullptr) {
    return false;
  }
  const bool is_base = item->cas == change.base_cas;
  if (change.kind == Change::Kind::touch) {
    if (!is_base) {  // The expiry still applies, because expiry_to_store() may have replaced it.
      change.number = item->cas;
      change.attributes = item->attributes();
    }
    change.attributes.kept = item->kept;
    return true;
  }
  if (is_base) {
    const bool at_end = change.kind == Change::Kind::append;
    change.contents.value = scratch.join(*item, change.addition, at_end);
  }
  return is_base;
}

}  // namespace

ReplayLane::ReplayLane(Identity identity, const Verification& verification, Engine& engine,
                       Headroom& headroom, uint64_t flushes)
    : identity_(identity),
      verification_(verification),
      engine_(engine),
      headroom_(headroom),
      flushes_ahead_(flushes) {
  if (verification.has_applied_rules()) {
    applied_rules_.emplace(*verification.catalog, engine.hash_seed);
  }
}

void ReplayLane::open(const FileReader& file, UnixTime clock) {
  file_ = file;
  expired_through_ = std::max(clock, engine_.clock.now());
}

bool ReplayLane::read(uint64_t bytes) {
  for (const uint64_t stop = file_->end() + bytes; file_->end() < stop;) {
    if (!file_->next()) {
      file_->check_finished();
      file_.reset();
      return false;
    }
    apply_frame(file_->changes());
  }
  return true;
}

// Any number up to a lease's limit may have been issued, so the sequence continues from there.
void ReplayLane::advance_sequences() {
  for (const auto& [name, limit] : leases_) {
    const Key key = engine_.rules.route(name);
    std::optional<uint64_t> last;
    if (const LockedItem item = get_item(engine_, key, /*counts_as_read=*/false)) {
      last = parse_counter(item->value());
    }
    if (!last || *last < limit) {
      const std::string digits = std::to_string(limit);
      store(key,
            {.kind = Change::Kind::put,
             .collection = key.collection,
             .key = key.bytes,
             .contents = {digits}},
            never);
    }
  }
}

// A follower's items must stay as the leader's are. It uses the leases if it is elected.
void ReplayLane::restore_leases() {
  for (const auto& [name, limit] : leases_) {
    if (const Key key = engine_.rules.route(name); key.kind == KeyKind::sequence) {
      engine_.rule_data[key.rule].lease.renew(limit, 0, engine_.clock.now());
    }
  }
}

void ReplayLane::apply_frame(std::span<const Change> changes) {
  std::array<Key, ShardSet::prefetch_batch_size> keys;
  std::array<size_t, ShardSet::prefetch_batch_size> positions;
  for (size_t next = 0; next < changes.size();) {
    size_t count = 0;
    for (; next < changes.size() && count < keys.size(); ++next) {
      keys[count] = engine_.rules.route(changes[next].collection, changes[next].key);
      positions[count] = next;
      count += owns(changes[next], keys[count]) ? 1 : 0;
    }
    engine_.shards.prefetch({keys.data(), count});
    for (size_t index = 0; index < count; ++index) {
      apply(changes[positions[index]], keys[index], entries_read_ + positions[index] + 1);
    }
  }
  entries_read_ += changes.size();
}

bool ReplayLane::owns(const Change& change, const Key& key) const {
  return !change.changes_item() ||
         engine_.shards.index_of(key) % identity_.lane_count == identity_.index;
}

// The verification has already read the other kinds of entry. The store has the last list of
// collections from the start, so the items of dropped ones are never loaded.
void ReplayLane::apply(const Change& change, const Key& key, uint64_t entry_number) {
  if (!engine_.has_collection(key.collection)) {
    return;
  }
  if (change.leaves_item()) {
    apply_to_item(change, key, expiry_to_store(change, entry_number));
  } else if (change.kind == Change::Kind::remove) {
    remove(key);
  } else if (change.kind == Change::Kind::flush) {
    --flushes_ahead_;
  } else if (change.kind == Change::Kind::lease) {
    leases_[key.name()] = change.number;
  }
}

void ReplayLane::apply_to_item(const Change& change, const Key& key, UnixTime expiry) {
  // A flush removed what was a cache item at that time, whatever the rules keep now.
  const bool is_flushed = !change.attributes.kept && flushes_ahead_ != 0;
  if (is_flushed || expiry <= expired_through_ || was_evicted(change)) {
    remove(key);
  } else {
    store(key, change, expiry);
  }
}

// A running server declares a key only if it has no item. An eviction is not journaled, so the
// journal may still have a cache item under that key.
bool ReplayLane::was_evicted(const Change& change) const {
  return applied_rules_ && !change.attributes.kept &&
         applied_rules_->route(change.key).is_always_kept();
}

// An item that a later entry touches must not expire before that entry has been read. The last
// touch then sets its real expiry.
UnixTime ReplayLane::expiry_to_store(const Change& change, uint64_t entry_number) const {
  if (change.contents.expiry == never || verification_.last_touches.empty()) {
    return change.contents.expiry;
  }
  const auto touch = verification_.last_touches.find({change.collection, std::string(change.key)});
  const bool is_touched_later =
      touch != verification_.last_touches.end() && touch->second > entry_number;
  return is_touched_later ? never : change.contents.expiry;
}

void ReplayLane::store(const Key& key, const Change& change, UnixTime expiry) {
  const bool has_lost_its_rule =
      change.declared && !key.is_declared() && change.contents.xattrs.empty();
  const bool kept = key.is_always_kept() || (change.attributes.kept && !has_lost_its_rule);
  const Result result = headroom_.fit(key, kept, [&] { return commit(key, change, expiry, kept); });
  if (result.outcome != Outcome::ok) {
    remove(key);  // A cache item that does not fit counts as evicted.
  }
}

[[gnu::flatten]] Result ReplayLane::commit(const Key& key, const Change& journaled, UnixTime expiry,
                                           bool kept) {
  Transaction transaction(engine_, Origin::replay);
  transaction.include(key);
  return transaction.run([&](Plan& plan) {
    Shard& shard = engine_.shards.shard_of(key);
    Item* const stored = shard.find_stored(key, plan.now);
    Change& change = plan.emplace(key, shard, stored, journaled);
    change.contents.expiry = expiry;
    change.attributes.kept = kept;
    if (change.number == 0) {
      change.number = shard.next_cas();
    }
    if (change.kind == Change::Kind::put || resolve_delta(change, stored, plan.scratch)) {
      largest_value_bytes_ = std::max(largest_value_bytes_, change.contents.value.size());
    } else {
      plan.clear();
    }
    return Result{Outcome::ok};
  });
}

void ReplayLane::remove(const Key& key) {
  static_cast<void>(remove_stored(engine_, key, Origin::replay));
}

}  // namespace saekin::storage
