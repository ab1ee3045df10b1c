#include "storage/recovery/replay.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>

#include "storage/engine/collection_changes.h"
#include "storage/engine/reads.h"
#include "storage/engine/removal.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {
namespace {

constexpr uint64_t entries_between_reports = 2'000'000;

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

// Each change is committed alone. No client can see the store yet, and a frame holds only whole
// batches, so the batches are still atomic.
class Replay {
 public:
  Replay(const Verification& verification, Engine& engine, Headroom& headroom,
         const Reporter& reporter, uint64_t flushes)
      : verification_(verification),
        engine_(engine),
        headroom_(headroom),
        reporter_(reporter),
        flushes_ahead_(flushes) {
    if (verification.catalog && verification.catalog->applied_over) {
      applied_rules_.emplace(*verification.catalog, engine.hash_seed);
    }
  }

  // Items that had expired by `clock` are left out.
  void read(FileReader& reader, UnixTime clock) {
    expired_through_ = std::max(clock, engine_.clock.now());
    while (reader.next()) {
      for (std::span rest = reader.changes(); !rest.empty();) {
        const size_t count = std::min(rest.size(), ShardSet::prefetch_batch_size);
        apply_with_prefetch(rest.first(count));
        rest = rest.subspan(count);
      }
    }
    reader.check_finished();
    reader.rewind();  // This frees its buffers.
  }

  // Any number up to a lease's limit may have been issued, so the sequence continues from there.
  void advance_sequences() {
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
  void restore_leases() {
    for (const auto& [name, limit] : leases_) {
      if (const Key key = engine_.rules.route(name); key.kind == KeyKind::sequence) {
        engine_.rule_data[key.rule].lease.renew(limit, 0, engine_.clock.now());
      }
    }
  }

  size_t largest_value_bytes() const { return largest_value_bytes_; }

 private:
  void apply_with_prefetch(std::span<const Change> changes) {
    std::array<Key, ShardSet::prefetch_batch_size> keys;
    std::ranges::transform(changes, keys.begin(), [&](const Change& change) {
      return engine_.rules.route(change.collection, change.key);
    });
    engine_.shards.prefetch({keys.data(), changes.size()});
    for (size_t index = 0; index < changes.size(); ++index) {
      ++entries_read_;
      apply(changes[index], keys[index]);
      if (entries_read_ % entries_between_reports == 0) {
        reporter_.info(absl::StrCat("loading: ", entries_read_ * 100 / verification_.entries, "%"));
      }
    }
  }

  // The verification has already read the other kinds of entry. The store has the last list of
  // collections from the start, so the items of dropped ones are never loaded.
  void apply(const Change& change, const Key& key) {
    if (!engine_.has_collection(key.collection)) {
      return;
    }
    if (change.leaves_item()) {
      apply_to_item(change, key);
    } else if (change.kind == Change::Kind::remove) {
      remove(key);
    } else if (change.kind == Change::Kind::flush) {
      --flushes_ahead_;
    } else if (change.kind == Change::Kind::lease) {
      leases_[key.name()] = change.number;
    }
  }

  void apply_to_item(const Change& change, const Key& key) {
    const UnixTime expiry = expiry_to_store(change);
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
  bool was_evicted(const Change& change) const {
    return applied_rules_ && !change.attributes.kept &&
           applied_rules_->route(change.key).is_always_kept();
  }

  // An item that a later entry touches must not expire before that entry has been read. The last
  // touch then sets its real expiry.
  UnixTime expiry_to_store(const Change& change) const {
    if (change.contents.expiry == never || verification_.last_touches.empty()) {
      return change.contents.expiry;
    }
    const auto touch =
        verification_.last_touches.find({change.collection, std::string(change.key)});
    const bool is_touched_later =
        touch != verification_.last_touches.end() && touch->second > entries_read_;
    return is_touched_later ? never : change.contents.expiry;
  }

  void store(const Key& key, const Change& change, UnixTime expiry) {
    const bool has_lost_its_rule =
        change.declared && !key.is_declared() && change.contents.xattrs.empty();
    const bool kept = key.is_always_kept() || (change.attributes.kept && !has_lost_its_rule);
    const Result result =
        headroom_.fit(key, kept, [&] { return commit(key, change, expiry, kept); });
    if (result.outcome != Outcome::ok) {
      remove(key);  // A cache item that does not fit counts as evicted.
    }
  }

  [[gnu::flatten]] Result commit(const Key& key, const Change& journaled, UnixTime expiry,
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

  void remove(const Key& key) { static_cast<void>(remove_stored(engine_, key, Origin::replay)); }

  const Verification& verification_;
  Engine& engine_;
  Headroom& headroom_;
  const Reporter& reporter_;
  uint64_t entries_read_ = 0;
  uint64_t flushes_ahead_;
  size_t largest_value_bytes_ = 0;
  UnixTime expired_through_ = 0;
  std::optional<RuleTable> applied_rules_;
  std::map<KeyName, uint64_t> leases_;
};

}  // namespace

size_t replay(Verification& verification, Engine& engine, Headroom& headroom,
              const Reporter& reporter) {
  if (verification.collections) {
    restore_collections(engine, *verification.collections);
  }
  const UnixTime now = engine.clock.now();
  const bool flush_is_due =
      verification.flush_at <= std::max(verification.journals.back().clock, now);
  Replay replay(verification, engine, headroom, reporter,
                verification.flushes + (flush_is_due ? 1 : 0));
  replay.read(*verification.snapshot, verification.journals.front().clock);
  for (Verification::JournalFile& journal : verification.journals) {
    replay.read(journal.reader, journal.clock);
  }
  engine.is_follower ? replay.restore_leases() : replay.advance_sequences();
  const Change pending_flush{.kind = Change::Kind::flush_at,
                             .number = flush_is_due ? now : verification.flush_at};
  static_cast<void>(Transaction(engine, Origin::replay).commit(pending_flush));
  return replay.largest_value_bytes();
}

}  // namespace saekin::storage
