#include "storage/batch/step_plans.h"

#include <absl/strings/str_cat.h>

#include "storage/engine/commands.h"
#include "storage/engine/declared_keys.h"
#include "storage/engine/lookups.h"

namespace saekin::storage {

std::optional<StepFailure> PlannedStep::prepare(Transaction& transaction, Prefetcher& prefetcher,
                                                const Permit* permit) {
  if (const Cause* const denial = denial_by(permit, key_, step_.writes())) {
    return failure_of(refuse(*denial));
  }
  if (const Cause* const cause = cause_to_refuse()) {
    return failure_of(refuse(*cause));
  }
  if (key_.is_lookup()) {
    transaction.include_lookup(key_);
    return std::nullopt;
  }
  transaction.include(key_);
  if (step_.stores_value() && key_.kind == KeyKind::record) {
    extraction_ = prepare_write(engine_, key_, as_write());
    prefetcher.add_related(key_, extraction_);
    transaction.include_targets(key_, extraction_);
  }
  return std::nullopt;
}

std::optional<StepFailure> PlannedStep::plan_write(Plan& plan, ResultText& results) const {
  if (step_.verb == Step::Verb::incr || step_.verb == Step::Verb::decr) {
    return plan_count(plan, results);
  }
  LockedSlot slot(plan, key_, &extraction_);
  const Result result =
      step_.stores_value() ? plan_command(slot, as_write()) : plan_command(slot, Remove{step_.cas});
  const bool is_allowed_miss =
      !step_.stores_value() && !step_.cas && result.outcome == Outcome::not_found;
  if (result.outcome != Outcome::ok && !is_allowed_miss) {
    return failure_of(result);
  }
  step_.stores_value() ? results.add_stored(result.cas) : results.add_found(!is_allowed_miss);
  return std::nullopt;
}

std::optional<StepFailure> PlannedStep::plan_read(Plan& plan, const IndexReader& reader,
                                                  ResultText& results) const {
  const LockedItem item =
      key_.is_lookup() ? read_planned_lookup(reader, key_) : LockedSlot(plan, key_).release_item();
  if (const Refusal refusal = item.refusal()) {
    return failure_of(refuse(*refusal.cause));
  }
  if (step_.verb == Step::Verb::get) {
    results.add_item(item ? &*item : nullptr, plan.now);
    return std::nullopt;
  }
  if (static_cast<bool>(item) != step_.exists.value_or(true)) {
    return failure_of({item ? Outcome::exists : Outcome::not_found});
  }
  if (step_.cas && *step_.cas != item->cas) {
    return failure_of({Outcome::cas_differs});
  }
  results.add_checked();
  return std::nullopt;
}

Write PlannedStep::as_write() const {
  Write write{.contents = {step_.value(), step_.flags, step_.expiry}, .cas = step_.cas};
  if (step_.verb != Step::Verb::set) {
    write.mode = step_.verb == Step::Verb::add ? WriteMode::add : WriteMode::replace;
  }
  return write;
}

const Cause* PlannedStep::cause_to_refuse() const {
  if (!step_.writes()) {
    const auto page = key_.is_paged() ? page_query_of(engine_.rules, key_) : std::nullopt;
    return page && page->wants_records ? &causes::records_in_batch : nullptr;
  }
  if (key_.is_lookup() || key_.kind == KeyKind::sequence || key_.kind == KeyKind::batch) {
    return &causes::not_in_batch;
  }
  if (step_.verb == Step::Verb::remove) {
    return nullptr;
  }
  if (!step_.stores_value()) {
    return key_.kind == KeyKind::record ? &causes::record_edit : validate(key_, Count{});
  }
  const bool fits = engine_.fits(key_, step_.value().size(), step_.flags);
  return fits ? validate(key_, as_write()) : &causes::item_too_large;
}

// The bounds are checked first, so that the command can neither wrap nor stop at zero.
std::optional<StepFailure> PlannedStep::plan_count(Plan& plan, ResultText& results) const {
  LockedSlot slot(plan, key_);
  const Item* const item = slot.item();
  const std::optional<uint64_t> start =
      item != nullptr ? parse_counter(item->value()) : step_.initial;
  if (!start) {
    return conflict(item != nullptr ? "is not a number" : "does not exist, and has no initial");
  }
  const bool is_up = step_.verb == Step::Verb::incr;
  const absl::int128 end =
      is_up ? absl::int128(*start) + step_.by : absl::int128(*start) - step_.by;
  if (end < step_.min) {
    return conflict(absl::StrCat("is ", *start,
                                 is_up ? ", and would still be below " : ", and cannot go below ",
                                 step_.min));
  }
  if (end > step_.max) {
    return conflict(absl::StrCat("is ", *start,
                                 is_up ? ", and cannot go above " : ", and would still be above ",
                                 step_.max));
  }
  const Result result =
      plan_command(slot, Count{.direction = is_up ? Direction::up : Direction::down,
                               .delta = step_.by,
                               .initial = static_cast<uint64_t>(end)});
  if (result.outcome != Outcome::ok) {
    return failure_of(result);
  }
  results.add_number(result.number);
  return std::nullopt;
}

StepFailure PlannedStep::failure_of(const Result& result) const {
  switch (result.outcome) {
    case Outcome::exists:
      return conflict("exists");
    case Outcome::not_found:
      return conflict("does not exist");
    case Outcome::cas_differs:
      return conflict("has another CAS");
    case Outcome::locked:
      return conflict("is locked");
    default:
      return {result.outcome,
              step_.key + ": " + tally_refusal(engine_, key_, result).refusal.explain()};
  }
}

StepFailure PlannedStep::conflict(const std::string& words) const {
  return {Outcome::conflict, step_.key + ' ' + words};
}

}  // namespace saekin::storage
