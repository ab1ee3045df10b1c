#include "storage/engine/declared_keys.h"

#include "storage/base/unicode.h"
#include "storage/engine/commands.h"
#include "storage/engine/lookups.h"
#include "storage/engine/reads.h"
#include "storage/engine/sequences.h"
#include "storage/schema/field_text.h"
#include "storage/schema/staging.h"

namespace saekin::storage {
namespace {

Fetched fetch_lookup(Engine& engine, const Key& key, const Permit* permit) {
  Fetched fetched{.outcome = Outcome::not_found, .item = read_lookup(engine, key, permit)};
  if (const Refusal refusal = fetched.item.refusal()) {
    return Fetched::failure(refuse(*refusal.cause));
  }
  if (fetched.item) {
    fetched.outcome = Outcome::ok;
    fetched.access_before = fetched.item->access;
    fetched.access_before.recache_won = false;  // A lookup is never recached.
    fetched.expiry_before = fetched.item->expiry;
  }
  return fetched;
}

Fetched route_fetch(Engine& engine, const Key& key, const Fetch& request, const Permit* permit) {
  const bool uses_attributes = request.attributes.chosen_cas != 0 || request.expiry_if_created;
  if (uses_attributes && !key.allows_attributes()) {
    return Fetched::failure(refuse(causes::attributes_forbidden));
  }
  if (key.is_lookup()) {
    return request.must_change() ? Fetched::failure(refuse(causes::lookup_write))
                                 : fetch_lookup(engine, key, permit);
  }
  if (key.kind == KeyKind::batch && request.may_change()) {
    return Fetched::failure(refuse(causes::batch_request));
  }
  if (key.kind == KeyKind::sequence) {
    const Fetch plain_read{.counts_as_read = request.counts_as_read, .may_win_recache = false};
    return request.must_change() ? Fetched::failure(refuse(causes::sequence_write))
                                 : fetch_item(engine, key, plain_read);
  }
  return fetch_item(engine, key, request);
}

Result route_write(Engine& engine, const Key& key, const Write& request, const Permit* permit) {
  if (const Cause* const cause = validate(key, request)) {
    return refuse(*cause);
  }
  if (key.is_lookup()) {
    return write_lookup(engine, key, request);
  }
  if (key.kind == KeyKind::sequence) {
    return write_sequence(engine, key, request);
  }
  const Extraction extraction = prepare_write(engine, key, request);
  return run_command(engine, key, request, &extraction, permit);
}

Result route_count(Engine& engine, const Key& key, const Count& request) {
  if (const Cause* const cause = validate(key, request)) {
    return refuse(*cause);
  }
  if (key.is_lookup()) {
    return refuse(causes::lookup_write);
  }
  if (key.kind == KeyKind::batch) {
    return refuse(causes::batch_request);
  }
  return key.kind == KeyKind::sequence ? count_sequence(engine, key, request)
                                       : run_command(engine, key, request);
}

Result route_remove(Engine& engine, const Key& key, const Remove& request, const Permit* permit) {
  if (key.is_lookup()) {
    return remove_lookup(engine, key);
  }
  if (key.kind == KeyKind::batch && request.cas) {
    return refuse(causes::batch_request);
  }
  return key.kind == KeyKind::sequence ? refuse(causes::sequence_write)
                                       : run_command(engine, key, request, nullptr, permit);
}

// A field that silently gives no entry would leave a unique index unenforced.
[[gnu::noinline]] void warn_of_arrays(Engine& engine, const Key& key,
                                      const Extraction& extraction) {
  for (const auto& [index, field] : extraction.fields_that_met_arrays) {
    const RuleNumber rule = engine.rules[key.rule].index_rule(index);
    if (!engine.tallies[rule].has_warned_of_array.exchange(true)) {
      engine.reporter.warn("rule " + quote(engine.rules[rule].full_name()) +
                           ": a name in the field " + quote(pointer_to(*field)) +
                           " meets an array in " + quote(key.bytes) +
                           ", so it is not indexed. To index every element, put * before the name");
    }
  }
}

const Cause* validate_change(const Key& key, bool uses_attributes) {
  if (uses_attributes && !key.allows_attributes()) {
    return &causes::attributes_forbidden;
  }
  return key.kind == KeyKind::malformed ? &causes::malformed_key : nullptr;
}

}  // namespace

// These are not inlined, so that the code for plain keys stays small.

[[gnu::noinline]] Fetched fetch_declared(Engine& engine, const Key& key, const Fetch& request,
                                         const Permit* permit) {
  Fetched fetched = route_fetch(engine, key, request, permit);
  if (!fetched.item) {
    const Result failure{.outcome = fetched.outcome, .refusal = fetched.refusal};
    fetched.refusal = tally_refusal(engine, key, failure).refusal;
  }
  return fetched;
}

[[gnu::noinline, gnu::flatten]] Result change_declared(Engine& engine, const Key& key,
                                                       const Write& request, const Permit* permit) {
  return tally_refusal(engine, key, route_write(engine, key, request, permit));
}

[[gnu::noinline]] Result change_declared(Engine& engine, const Key& key, const Count& request) {
  return tally_refusal(engine, key, route_count(engine, key, request));
}

[[gnu::noinline]] Result change_declared(Engine& engine, const Key& key, const Remove& request,
                                         const Permit* permit) {
  return tally_refusal(engine, key, route_remove(engine, key, request, permit));
}

Result change_declared(Engine& engine, const Key& key, const Invalidate& request) {
  const Result result = key.allows_attributes() ? run_command(engine, key, request)
                                                : refuse(causes::attributes_forbidden);
  return tally_refusal(engine, key, result);
}

const Cause* validate(const Key& key, const Write& request) {
  if ((!request.contents.xattrs.empty() || request.contents.is_tombstone) && !key.allows_xattrs()) {
    return &causes::xattrs_forbidden;
  }
  // An edit of xattrs draws its CAS from the store beforehand, so that is not a client's choice.
  const bool chooses_cas = request.attributes.chosen_cas != 0 && !request.sets_xattrs;
  return validate_change(key, chooses_cas || request.accepts_old_cas);
}

const Cause* validate(const Key& key, const Count& request) {
  return validate_change(key, request.attributes.chosen_cas != 0);
}

Extraction prepare_write(Engine& engine, const Key& key, const Write& request) {
  if (key.kind != KeyKind::record && key.kind != KeyKind::child) {
    return {};
  }
  const Contents& contents = request.contents;
  const Rule& rule = engine.rules[key.rule];
  const bool stores_record =
      key.kind == KeyKind::record && !is_concatenation(request.mode) && !contents.is_tombstone;
  Extraction extraction =
      stores_record ? extract_index_keys(contents.value, rule.record->indexes) : Extraction();
  if (!contents.xattrs.empty() && extraction.cause == nullptr) {
    add_staging_note(contents.xattrs, rule, extraction);
  }
  if (!extraction.fields_that_met_arrays.empty()) {
    warn_of_arrays(engine, key, extraction);
  }
  return extraction;
}

Result tally_refusal(Engine& engine, const Key& key, Result result) {
  Refusal& refusal = result.refusal;
  if (key.is_declared() && result.outcome == Outcome::no_memory && !refusal) {
    refusal.cause = &causes::full;
  }
  if (!refusal || result.outcome == Outcome::disk_full || result.outcome == Outcome::locked ||
      result.outcome == Outcome::denied) {
    return result;
  }
  if (refusal.cause == &causes::malformed_key && engine.rules[key.rule].record->has_digit_ids) {
    refusal.cause = &causes::malformed_digit_key;
  }
  if (refusal.rule == nullptr && key.is_declared()) {
    refusal.rule = &engine.tallies[key.rule];
  }
  if (refusal.rule != nullptr) {
    ++(result.outcome == Outcome::conflict ? refusal.rule->conflicts : refusal.rule->refusals);
  }
  return result;
}

}  // namespace saekin::storage
