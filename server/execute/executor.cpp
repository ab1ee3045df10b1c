#include "server/execute/executor.h"

#include <algorithm>
#include <cassert>

#include "storage/base/causes.h"

namespace saekin::server {

using storage::Key;
using storage::LockedItem;
using storage::Outcome;
using storage::Result;
using storage::Store;

std::unique_lock<std::mutex> Executor::begin_turn(Principal& principal, Access access) {
  access_ = access;
  principal_ = &principal;
  permit_ = nullptr;
  budget_ = {};
  dependencies_ = {};
  if (!principal.user.empty()) {
    refresh_rights();
  }
  return std::unique_lock(rules_mutex_);
}

void Executor::depend_on_everything() {
  if (syncs_every_change_) {
    require_full_sync();
  }
  dependencies_.commit_through = ReplyGate::unlimited;
}

// These two are templates, so they must be defined before they are used.
LockedItem Executor::read_if_allowed(const Key& key, auto read) {
  const storage::Cause* const cause = cause_to_refuse(key, /*changes=*/false);
  LockedItem item = cause == nullptr ? read(admitted_store()) : LockedItem(*cause);
  note_read(key, item);
  return item;
}

Result Executor::change_if_allowed(const Key& key, auto change) {
  const storage::Cause* const cause = cause_to_refuse(key, /*changes=*/true);
  const Result result = cause == nullptr ? change(admitted_store()) : storage::refuse(*cause);
  note_change(key, result);
  return result;
}

// The two hottest paths are flattened, as they are in storage/store.cpp.
[[gnu::flatten]] LockedItem Executor::get(const Key& key) {
  LockedItem item = read_if_allowed(key, [&](Store& store) { return store.get(key, permit_); });
  counters_.add(Counter::cmd_get);
  counters_.add(item ? Counter::get_hits : Counter::get_misses);
  return item;
}

[[gnu::flatten]] Result Executor::write(const Key& key, const storage::Write& request) {
  const storage::Cause* const cause = cause_to_refuse_write(key);
  const Result result =
      cause == nullptr ? admitted_store().write(key, request, permit_) : storage::refuse(*cause);
  note_change(key, result);
  count_write(request, result);
  if (key.kind == storage::KeyKind::batch) {
    count_batch(request, result);
  }
  return result;
}

LockedItem Executor::get_with_tombstone(const Key& key) {
  LockedItem item =
      read_if_allowed(key, [&](Store& store) { return store.peek_with_tombstone(key, permit_); });
  counters_.add(Counter::cmd_get);
  counters_.add(item ? Counter::get_hits : Counter::get_misses);
  return item;
}

LockedItem Executor::peek(const Key& key) {
  return read_if_allowed(key, [&](Store& store) { return store.peek(key, permit_); });
}

storage::Fetched Executor::touch(const Key& key, storage::UnixTime expiry, bool wants_value) {
  const storage::Fetch request{
      .may_win_recache = false, .wants_value = wants_value, .new_expiry = expiry};
  storage::Fetched fetched = fetch_if_allowed(key, request);
  note_fetch(key, request, fetched);
  counters_.add(Counter::cmd_touch);
  counters_.add(fetched.item ? Counter::touch_hits : Counter::touch_misses);
  return fetched;
}

storage::Fetched Executor::fetch(const Key& key, const storage::Fetch& request) {
  storage::Fetched fetched = fetch_if_allowed(key, request);
  note_fetch(key, request, fetched);
  const bool hit = static_cast<bool>(fetched.item);  // As in memcached, a created item is a hit.
  if (hit && request.new_expiry) {
    counters_.add(Counter::cmd_touch);
    counters_.add(Counter::touch_hits);
  } else {
    counters_.add(Counter::cmd_get);
    counters_.add(hit ? Counter::get_hits : Counter::get_misses);
  }
  if (fetched.created) {
    counters_.add(Counter::total_items);
  }
  return fetched;
}

bool Executor::walk(storage::Cursor& cursor, const storage::ItemVisitor& visit,
                    std::optional<storage::CollectionId> collection) {
  depend_on_everything();
  return admitted_store().walk(cursor, visit, collection);
}

uint64_t Executor::data_version() const {
  const Store& store = admitted_store();
  return store.statistics().declared_changes + store.collections_version() +
         storage::hash_key(store.catalog(), 0);
}

std::string Executor::catalog() {
  depend_on_everything();
  budget_.spend_all();
  return admitted_store().catalog();
}

// Rules that are reported as applied must survive a power cut.
storage::RuleChangeStatus Executor::rule_change_status() {
  storage::RuleChangeStatus status = admitted_store().rule_change_status();
  using State = storage::RuleChangeStatus::State;
  if (status.state == State::applied || status.state == State::unchanged) {
    depend_on_everything();
    require_full_sync();
  }
  budget_.spend_all();
  return status;
}

// An SDK keeps a collection's id for ever, so it must not learn one that a crash could undo.
const storage::Collections& Executor::collections() {
  if (!collections_ || collections_->version() != store_.collections_version()) {
    collections_ = admitted_store().collections();
  }
  const storage::Position position = store_.collections_position();
  dependencies_.sync_through = std::max(dependencies_.sync_through, position);
  dependencies_.commit_through = std::max(dependencies_.commit_through, position);
  return *collections_;
}

storage::CollectionFault Executor::change_collections(
    absl::FunctionRef<storage::CollectionFault(storage::Collections&)> change) {
  assert(may_change());
  dependencies_.has_written = true;
  require_full_sync();
  budget_.spend_all();
  return admitted_store().change_collections(change);
}

storage::Edited Executor::edit(const Key& key, const storage::Edit& request) {
  if (const storage::Cause* const cause = cause_to_refuse(key, /*changes=*/true)) {
    note_refusal({cause});
    return {.result = storage::refuse(*cause)};
  }
  storage::Edited edited = edit_item(admitted_store(), key, request, permit_);
  budget_.charge_json(edited.bytes_read * request.steps.size());
  note_change(key, edited.result);
  count_write(request.write, edited.result);
  return edited;
}

Result Executor::refuse_oversized(const Key& key, const storage::Write& request) {
  const storage::Cause* const cause = cause_to_refuse_write(key);
  const Result result =
      cause == nullptr ? admitted_store().refuse_oversized(key, request) : storage::refuse(*cause);
  note_change(key, result);
  counters_.add(Counter::store_too_large);
  if (key.kind == storage::KeyKind::batch) {
    count_batch(request, result);
  }
  return result;
}

Result Executor::count(const Key& key, const storage::Count& request) {
  const Result result =
      change_if_allowed(key, [&](Store& store) { return store.count(key, request); });
  const bool up = request.direction == storage::Direction::up;
  if (result.created) {
    counters_.add(Counter::total_items);
  } else if (result.outcome == Outcome::ok) {
    counters_.add(up ? Counter::incr_hits : Counter::decr_hits);
  } else if (result.outcome == Outcome::not_found) {
    counters_.add(up ? Counter::incr_misses : Counter::decr_misses);
  } else {
    count_refusal(result.outcome);
  }
  return result;
}

Result Executor::remove(const Key& key, std::optional<uint64_t> cas) {
  const Result result =
      change_if_allowed(key, [&](Store& store) { return store.remove(key, cas, permit_); });
  count_delete(result.outcome);
  return result;
}

Result Executor::invalidate(const Key& key, const storage::Invalidate& request) {
  const Result result =
      change_if_allowed(key, [&](Store& store) { return store.invalidate(key, request); });
  if (!request.attributes.stale || result.outcome != Outcome::ok) {
    count_delete(result.outcome);
  }
  return result;
}

Result Executor::unlock(const Key& key, uint64_t cas) {
  return change_if_allowed(key, [&](Store& store) { return store.unlock(key, cas); });
}

Result Executor::flush(storage::UnixTime when) {
  if (!may_administer(Duty::change)) {
    return storage::refuse(storage::causes::administration_denied);
  }
  const Result result =
      may_change() ? admitted_store().flush(when) : storage::refuse(storage::causes::read_only);
  dependencies_.has_written = true;
  if (syncs_every_change_) {
    require_full_sync();
  }
  counters_.add(Counter::cmd_flush);
  count_refusal(result.outcome);
  return result;
}

uint64_t Executor::draw_cas(const Key& key, uint64_t floor) {
  return admitted_store().draw_cas(key, floor);
}

Executor::MemoryRange Executor::memory_range() const {
  return {admitted_store().memory_bytes_floor(), admitted_store().memory_bytes_ceiling()};
}

void Executor::set_memory_bytes(size_t bytes) {
  admitted_store().set_memory_bytes(bytes);
}

storage::Store& Executor::admitted_store() const {
  assert(principal_->is_admitted);
  return store_;
}

const storage::Cause* Executor::cause_to_refuse(const Key& key, bool changes) const {
  return changes && !may_change() ? &storage::causes::read_only : denial_by(permit_, key, changes);
}

// A read-only user may send a batch, whose steps are checked one by one.
const storage::Cause* Executor::cause_to_refuse_write(const Key& key) const {
  return may_change() ? denial_by(permit_, key, /*changes=*/key.kind != storage::KeyKind::batch)
                      : &storage::causes::read_only;
}

storage::Fetched Executor::fetch_if_allowed(const Key& key, const storage::Fetch& request) {
  const storage::Cause* const cause = cause_to_refuse(key, request.may_change());
  return cause == nullptr ? admitted_store().fetch(key, request, permit_)
                          : storage::Fetched::failure(storage::refuse(*cause));
}

void Executor::depend_on(const Key& key) {
  if (is_replicated_) {
    dependencies_.commit_through =
        std::max(dependencies_.commit_through, store_.commit_position_for(key));
  }
  if (syncs_every_change_ || key.kind == storage::KeyKind::sequence) {
    dependencies_.sync_through =
        std::max(dependencies_.sync_through, store_.sync_position_for(key));
  }
}

void Executor::note_read(const Key& key, const LockedItem& item) {
  depend_on(key);
  if (item.refusal()) {
    note_refusal(item.refusal());
  }
  if (key.is_paged() && item) {
    budget_.charge_page(item->value_bytes());
  }
}

void Executor::note_fetch(const Key& key, const storage::Fetch& request,
                          const storage::Fetched& fetched) {
  note_read(key, fetched.item);
  if (request.may_change()) {
    dependencies_.has_written = true;
    budget_.charge_touch();
  }
  count_refusal(fetched.outcome);
  if (fetched.refusal) {
    note_refusal(fetched.refusal);
  }
}

void Executor::note_change(const Key& key, const Result& result) {
  dependencies_.has_written = true;  // Even a miss can add to the journal.
  depend_on(key);
  budget_.charge_copy(result.value_bytes);
  if (result.refusal) {
    note_refusal(result.refusal);
  }
  if (key.is_declared()) {
    budget_.charge_cascade(result.cascaded_keys);
    if (syncs_every_change_ && result.outcome == Outcome::conflict) {
      require_full_sync();  // The conflict is with some other key, whose write may not be synced.
    }
  }
}

void Executor::count_write(const storage::Write& request, const Result& result) {
  if (result.outcome == Outcome::too_large || result.outcome == Outcome::no_memory ||
      result.outcome == Outcome::disk_full) {
    count_refusal(result.outcome);  // As in memcached, this does not count as a set.
    return;
  }
  counters_.add(Counter::cmd_set);
  if (result.outcome == Outcome::ok) {
    counters_.add(Counter::total_items);
  }

  if (request.cas && !storage::is_concatenation(request.mode)) {
    if (result.outcome == Outcome::ok) {
      counters_.add(Counter::cas_hits);
    } else if (result.outcome == Outcome::not_found) {
      counters_.add(Counter::cas_misses);
    } else if (result.outcome == Outcome::cas_differs) {
      counters_.add(Counter::cas_badval);
    }
  }
}

[[gnu::noinline]] void Executor::count_batch(const storage::Write& request, const Result& result) {
  budget_.charge_batch(request.contents.value.size() + result.value_bytes);
  switch (result.outcome) {
    case Outcome::ok:
      return counters_.add(result.created ? Counter::batches_ok : Counter::batches_retried);
    case Outcome::conflict:
      return counters_.add(Counter::batches_conflict);
    case Outcome::invalid:
    case Outcome::denied:
      return counters_.add(Counter::batches_invalid);
    case Outcome::too_large:
      // The batch may have read or cascaded up to a limit before it failed.
      budget_.spend_all();
      return counters_.add(Counter::batches_too_large);
    default:
      return counters_.add(Counter::batches_full);
  }
}

void Executor::count_delete(Outcome outcome) {
  if (outcome == Outcome::ok) {
    counters_.add(Counter::delete_hits);
  } else if (outcome == Outcome::not_found) {
    counters_.add(Counter::delete_misses);
  } else if (outcome == Outcome::disk_full) {
    count_refusal(outcome);
  }
}

void Executor::count_refusal(Outcome outcome) {
  if (outcome == Outcome::too_large) {
    counters_.add(Counter::store_too_large);
  } else if (outcome == Outcome::no_memory) {
    counters_.add(Counter::store_no_memory);
  } else if (outcome == Outcome::disk_full) {
    counters_.add(Counter::disk_full_refusals);
  }
}

}  // namespace saekin::server
