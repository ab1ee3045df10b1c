#include "storage/recovery/index_rebuild.h"

#include <absl/strings/str_cat.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "storage/base/unicode.h"
#include "storage/engine/declared_keys.h"
#include "storage/engine/locked_slot.h"
#include "storage/engine/lookups.h"
#include "storage/engine/removal.h"
#include "storage/engine/sequences.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {
namespace {

constexpr size_t violations_named_max = 1000;

// No other thread uses the store during a load, so this reads items without their shard's lock.
class IndexRebuild {
 public:
  IndexRebuild(Engine& engine, Headroom& headroom) : engine_(engine), headroom_(headroom) {}

  size_t run() && {
    size_t lookups = 0;
    for_each_declared_key([&](const Key& key) {
      if (key.kind == KeyKind::view || key.kind == KeyKind::total || key.kind == KeyKind::ranking) {
        note_violation(key, {&causes::lookup_is_stored});
      } else if (key.is_lookup()) {
        ++lookups;
      } else {
        index_item(key);
      }
    });
    if (lookups != 0 && violations_ == 0) {  // Only complete indexes can be compared with them.
      for_each_declared_key([&](const Key& key) {
        if (key.is_lookup()) {
          remove_hand_written_lookup(key);
        }
      });
    }
    if (violations_ != 0) {
      throw std::runtime_error(absl::StrCat(
          "the data breaks the rules at ", violations_, violations_ == 1 ? " key" : " keys",
          ". Nothing was changed; start with the earlier rules, and mend or delete these:", report_,
          violations_ > violations_named_max ? "\n  and more" : ""));
    }
    return lookups;
  }

 private:
  // It calls `visit` with nothing locked, so that `visit` may write.
  void for_each_declared_key(auto visit) {
    std::vector<KeyName> names;
    Cursor cursor;
    for (bool has_more = true; has_more; names.clear()) {
      has_more = engine_.shards.walk(cursor, [&](const Item& item) {
        if (item.kept) {
          names.push_back(item.name());
        }
      });
      for (const KeyName& name : names) {
        if (const Key key = engine_.rules.route(name); key.is_declared()) {
          visit(key);
        }
      }
    }
  }

  const Item& stored(const Key& key) const {
    return *engine_.shards.shard_of(key).table().find(key);
  }

  void index_item(const Key& key) {
    const Result result = headroom_.fit(key, /*kept=*/true, [&] { return try_to_index(key); });
    if (result.outcome != Outcome::ok) {
      note_violation(key, result.refusal);
    } else if (key.is_tallied() && !stored(key).is_tombstone()) {
      ++engine_.tallies[key.rule].entries;
    }
  }

  Result try_to_index(const Key& key) {
    if (stored(key).has_xattrs() && !key.allows_xattrs()) {
      return refuse(causes::xattrs_forbidden);
    }
    switch (key.kind) {
      case KeyKind::sequence:
        return rebuild_sequence(engine_, key);
      case KeyKind::record:
        return write_again(key);
      case KeyKind::child:
        return stored(key).has_xattrs() ? write_again(key) : index_child(key);
      case KeyKind::malformed:
        return tally_refusal(engine_, key, refuse(causes::malformed_key));
      default:
        return {Outcome::ok};
    }
  }

  // The item is written again, because it must hold its index keys and any staging note.
  Result write_again(const Key& key) {
    const Item& item = stored(key);
    const std::string value = item.value();
    const std::string xattrs = item.xattrs();
    const Contents contents{value, item.flags(), item.expiry, {}, xattrs, item.is_tombstone()};
    const ItemAttributes attributes{.chosen_cas = item.cas, .binary_key = item.access.binary_key};
    const Extraction extraction = prepare_write(engine_, key, {.contents = contents});

    Transaction transaction(engine_, Origin::index_rebuild);
    transaction.include(key);
    transaction.include_targets(key, extraction);
    const Result result = transaction.run([&](Plan& plan) {
      LockedSlot slot(plan, key, &extraction);
      slot.expose_xattrs();
      return slot.put(contents, attributes);
    });
    if (const std::vector<std::string>& keys = transaction.keys_at_fault(); keys.size() > 1) {
      other_key_at_fault_ = keys.back();
    }
    return result;
  }

  // A touch that changes nothing is enough to add the child to its list.
  Result index_child(const Key& key) {
    Transaction transaction(engine_, Origin::index_rebuild);
    transaction.include(key);
    return transaction.run([&](Plan& plan) {
      const Target target = plan.target_of(key);
      plan.add({.kind = Change::Kind::touch,
                .collection = key.collection,
                .key = key.bytes,
                .contents = {.expiry = target.stored->expiry},
                .attributes = {.binary_key = target.stored->access.binary_key, .kept = true},
                .number = target.stored->cas},
               target);
      return Result{Outcome::ok};
    });
  }

  void remove_hand_written_lookup(const Key& key) {
    if (agrees_with_lookup(engine_, key, stored(key).value())) {
      static_cast<void>(remove_stored(engine_, key, Origin::replay));
    } else {
      note_violation(key, {&causes::lookup_disagrees});
    }
  }

  void note_violation(const Key& key, Refusal refusal) {
    if (++violations_ > violations_named_max) {
      return;
    }
    refusal.rule = refusal.rule != nullptr ? refusal.rule : &engine_.tallies[key.rule];
    absl::StrAppend(&report_, "\n  ", quote(key.bytes), ": ", refusal.explain());
    if (!other_key_at_fault_.empty()) {
      absl::StrAppend(&report_, " (", quote(std::exchange(other_key_at_fault_, "")), ")");
    }
  }

  Engine& engine_;
  Headroom& headroom_;
  size_t violations_ = 0;
  std::string other_key_at_fault_;  // It holds a unique value, or is a missing target.
  std::string report_;
};

}  // namespace

size_t rebuild_indexes(Engine& engine, Headroom& headroom) {
  return IndexRebuild(engine, headroom).run();
}

}  // namespace saekin::storage
