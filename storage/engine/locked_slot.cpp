#include "storage/engine/locked_slot.h"

#include <cassert>

#include "storage/base/xattrs.h"
#include "storage/schema/staging.h"
#include "storage/table/item_layout.h"

namespace saekin::storage {
namespace {

// Couchbase purges its tombstones after the same time.
constexpr uint32_t tombstone_seconds = 3 * 24 * 60 * 60;

[[gnu::noinline]] bool has_record(const Engine& engine, const Key& child, UnixTime now) {
  const Key record = engine.rules.record_key_of(child);
  const Item* const item = engine.shards.shard_of(record).table().find(record);
  return item != nullptr && item->expiry > now && !item->is_tombstone();
}

}  // namespace

bool is_visible(const Engine& engine, const Key& key, const Item& item, UnixTime now) {
  return !item.is_tombstone() && is_present(engine, key, item, now);
}

bool is_present(const Engine& engine, const Key& key, const Item& item, UnixTime now) {
  return item.expiry > now && engine.has_collection(key.collection) &&
         (key.kind != KeyKind::child || item.is_tombstone() || has_record(engine, key, now));
}

[[gnu::noinline]] void LockedSlot::expose_xattrs() {
  exposes_xattrs_ = true;
  if (stored_ != nullptr && is_present(plan_.engine, key_, *stored_, plan_.now)) {
    item_ = stored_;
  }
}

Result LockedSlot::put(const Contents& contents, const ItemAttributes& attributes) {
  const bool is_record = key_.kind == KeyKind::record;
  if (is_record && extraction_->cause != nullptr) [[unlikely]] {
    return refuse_record(*extraction_->cause);
  }
  if (refuses_expiry(contents.expiry) && !contents.is_tombstone) [[unlikely]] {
    return refuse(causes::record_expiry);
  }
  if (item_ == nullptr && !plan_.engine.has_collection(key_.collection)) [[unlikely]] {
    return refuse(causes::no_such_collection);
  }
  if (is_record && extraction_->proposed_cause != nullptr) [[unlikely]] {
    plan_.judge_extraction(key_, *extraction_);
  }
  if (exposes_xattrs_ || (item_ != nullptr && item_->has_xattrs())) [[unlikely]] {
    return put_with_xattrs(contents, attributes);
  }
  Change& change = add_put(contents, attributes);
  change.contents.expiry = within_max_ttl(contents.expiry);
  if (is_record) {
    set_index_keys(change.contents, *extraction_);
  }
  return result_of(change);
}

Result LockedSlot::remove() {
  if (item_->has_xattrs()) {
    return put_tombstone(system_xattrs_in(plan_.scratch.copy_xattrs(*item_)), {}, {});
  }
  add(Change::Kind::remove);
  return {Outcome::ok};
}

[[gnu::noinline]] Result LockedSlot::miss(Outcome outcome) {
  const bool may_be_evicted =
      !key_.is_declared() && key_.collection == default_collection && !has_tombstone();
  if (may_be_evicted && plan_.engine.journal != nullptr) {
    add(Change::Kind::remove);
  }
  return {outcome};
}

Result LockedSlot::concatenate(std::string_view addition, bool at_end,
                               const ItemAttributes& attributes) {
  const std::string_view joined = plan_.scratch.join(*item_, addition, at_end);
  Contents contents{joined, item_->flags(), item_->expiry};
  keep_xattrs(contents);
  Change& change = add_put(contents, attributes);
  if (suits_delta(change)) {
    change.kind = at_end ? Change::Kind::append : Change::Kind::prepend;
    change.base_cas = item_->cas;
    change.addition = addition;
  }
  return result_of(change);
}

Result LockedSlot::touch(UnixTime expiry, const std::optional<ItemAttributes>& attributes) {
  assert(!earlier_change_);  // No batch has a step that touches.
  expiry = within_max_ttl(expiry);
  if (!attributes && expiry == item_->expiry) {
    return {Outcome::ok};
  }
  if (refuses_expiry(expiry)) {
    return refuse(causes::record_expiry);
  }
  Change& change = add(Change::Kind::touch, key_.is_declared(), {.expiry = expiry},
                       attributes.value_or(item_->attributes()));
  change.attributes.kept = item_->kept;
  change.number = attributes ? cas_for(*attributes) : item_->cas;
  if (suits_delta(change)) {
    change.base_cas = item_->cas;
  } else if (plan_.engine.journal != nullptr) {
    change.contents = plan_.scratch.copy_contents(*item_);
    change.contents.expiry = expiry;
  }
  return {.outcome = Outcome::ok, .value_bytes = change.contents.value.size()};
}

// A plan has one change for each key, so this replaces an earlier one.
Change& LockedSlot::add(Change::Kind kind, bool declared, const Contents& contents,
                        const ItemAttributes& attributes) {
  if (earlier_change_) [[unlikely]] {
    return plan_.batch[*earlier_change_] = {kind,       declared, key_.collection,
                                            key_.bytes, contents, attributes};
  }
  return plan_.emplace(key_, shard_, stored_, kind, declared, key_.collection, key_.bytes, contents,
                       attributes);
}

Change& LockedSlot::add_put(const Contents& contents, const ItemAttributes& attributes) {
  Change& change = add(Change::Kind::put, key_.is_declared(), contents, attributes);
  change.attributes.kept |=
      key_.is_always_kept() || (item_ != nullptr && item_->kept) || !contents.xattrs.empty();
  change.number = cas_for(attributes);
  return change;
}

[[gnu::noinline]] Result LockedSlot::put_with_xattrs(Contents contents,
                                                     const ItemAttributes& attributes) {
  if (extraction_ != nullptr) {
    if (extraction_->staging_cause != nullptr && plan_.origin == Origin::live) {
      return refuse_record(*extraction_->staging_cause);
    }
    set_index_keys(contents, *extraction_);
  }
  if (!exposes_xattrs_) {
    keep_xattrs(contents);
  }
  if (!contents.xattrs.empty() && plan_.origin == Origin::live &&
      !plan_.engine.fits(key_, contents.value.size() + contents.xattrs.size(), contents.flags)) {
    return refuse(causes::item_too_large);
  }
  if (contents.is_tombstone) {
    return put_tombstone(contents.xattrs, contents, attributes);
  }
  contents.expiry = within_max_ttl(contents.expiry);
  return result_of(add_put(contents, attributes));
}

// A tombstone without xattrs is not stored. One with a staged insert may be all that is left of a
// committed transaction, so it does not expire.
[[gnu::noinline]] Result LockedSlot::put_tombstone(std::string_view xattrs, Contents contents,
                                                   const ItemAttributes& attributes) {
  if (xattrs.empty()) {
    add(Change::Kind::remove);
    return {.outcome = Outcome::ok, .cas = cas_for(attributes)};
  }
  contents.xattrs = plan_.scratch.copy(xattrs);
  contents.is_tombstone = true;
  if (plan_.origin == Origin::live) {
    contents.expiry = find_xattr(xattrs, staging_xattr) ? never : plan_.now + tombstone_seconds;
  }
  return result_of(add_put(contents, attributes));
}

// The staging note describes the xattrs, so it is kept with them.
[[gnu::noinline]] void LockedSlot::keep_xattrs(Contents& contents) const {
  if (item_ != nullptr && item_->has_xattrs()) {
    Scratch& scratch = plan_.scratch;
    contents.xattrs = scratch.copy_xattrs(*item_);
    contents.index_keys =
        scratch.copy(contents.index_keys, staging_note_in(scratch.copy_index_keys(*item_)));
  }
}

UnixTime LockedSlot::within_max_ttl(UnixTime expiry) const {
  if (key_.collection == default_collection) {
    return expiry;
  }
  const int32_t seconds = plan_.engine.collections->find(key_.collection)->max_ttl_seconds;
  // A transaction whose record had expired would look as if it had never committed.
  if (seconds <= 0 || plan_.origin != Origin::live || key_.kind == KeyKind::sequence ||
      refuses_expiry(plan_.now) || key_.bytes.starts_with(transaction_prefix)) {
    return expiry;
  }
  return static_cast<UnixTime>(std::min<int64_t>(expiry, int64_t{plan_.now} + seconds));
}

Result LockedSlot::result_of(const Change& put) const {
  return {.outcome = Outcome::ok,
          .created = item_ == nullptr,
          .expiry_before = item_ != nullptr ? item_->expiry : never,
          .cas = put.number,
          .value_bytes = put.contents.value.size(),
          .expiry = put.contents.expiry};
}

uint64_t LockedSlot::cas_for(const ItemAttributes& attributes) const {
  return attributes.chosen_cas != 0 ? attributes.chosen_cas : shard_.next_cas();
}

[[gnu::noinline]] void LockedSlot::see_earlier_change() {
  earlier_change_ = plan_.find(key(), plan_.batch.size());
  if (!earlier_change_) {
    return;
  }
  const Change& change = plan_.batch[*earlier_change_];
  if (change.writes_value() && change.leaves_document() && change.contents.expiry > plan_.now) {
    planned_item_ = make_loose_item(key().bytes, change.contents, change.number);
    planned_item_->kept = change.attributes.kept;
    planned_item_->access.set_attributes(change.attributes);
  }
  item_ = planned_item_.get();
}

bool LockedSlot::refuses_expiry(UnixTime expiry) const {
  return key_.kind == KeyKind::record && expiry != never &&
         plan_.engine.rules[key_.rule].forbids_expiry;
}

[[gnu::noinline]] Result LockedSlot::refuse_record(const Cause& cause) const {
  RuleTally* tally = nullptr;
  if (const std::optional<size_t> index = extraction_->index_at_fault) {
    tally = &plan_.engine.tallies[plan_.engine.rules[key().rule].index_rule(*index)];
  }
  return refuse(cause, tally);
}

// A load recognises a delta that a snapshot already contains by its CAS, so the client must not
// choose that. A load also skips flushed items, so a delta must not turn a cache item into a kept
// one. A delta has no room for xattrs.
bool LockedSlot::suits_delta(const Change& change) const {
  return !earlier_change_ && !item_->has_xattrs() &&
         item_->value_bytes() >= delta_value_bytes_min && change.attributes.chosen_cas == 0 &&
         change.attributes.kept == item_->kept;
}

}  // namespace saekin::storage
