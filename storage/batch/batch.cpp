#include "storage/batch/batch.h"

#include <algorithm>
#include <vector>

#include "storage/batch/step_plans.h"
#include "storage/engine/declared_keys.h"
#include "storage/engine/locked_slot.h"
#include "storage/engine/removal.h"

namespace saekin::storage {
namespace {

constexpr uint32_t result_seconds_default = 60;
constexpr uint32_t result_seconds_max = 24 * 60 * 60;

const Cause* cause_to_refuse(const Engine& engine, const Key& key, const Write& request) {
  const size_t token_bytes = engine.rules.after_prefix(key).size();
  if (token_bytes == 0 || token_bytes > token_bytes_max) {
    return &causes::token_size;
  }
  const bool is_plain = (request.mode == WriteMode::set || request.mode == WriteMode::add) &&
                        !request.cas && validate(key, request) == nullptr;
  return is_plain ? nullptr : &causes::batch_request;
}

const Cause& cause_of_failed(Outcome outcome) {
  switch (outcome) {
    case Outcome::invalid:
      return causes::batch_invalid;
    case Outcome::denied:
      return causes::batch_denied;
    case Outcome::too_large:
      return causes::batch_too_large;
    case Outcome::no_memory:
      return causes::full;
    case Outcome::disk_full:
      return causes::no_disk_space;
    default:
      return causes::batch_conflict;
  }
}

class Batch {
 public:
  Batch(Engine& engine, const Key& key, const Write& request, const Permit* permit = nullptr)
      : engine_(engine),
        key_(key),
        request_(request),
        permit_(permit),
        // The digest is odd and has its top bit clear, so it is neither 0 nor the CAS of a lock.
        digest_(hash_key(request.contents.value, 0) >> 1U | 1U) {}

  Result run() {
    constexpr size_t usual_steps_max = 8;
    steps_.reserve(usual_steps_max);
    failure_ = parse_steps(request_.contents.value, engine_.clock, steps_);
    Result result = failure_ ? Result{failure_->outcome} : commit();
    if (failure_) {
      result = fail(*failure_);
    }
    // These two tell the caller how much work was done, even if the batch has failed.
    result.cascaded_keys = cascaded_keys_;
    result.value_bytes = std::max(result.value_bytes, results_.size());
    return result;
  }

  // Stores the failure as a cache item, unless the token has a kept result.
  Result fail(const BatchFailure& failure) {
    const std::string text = text_of(failure);
    std::optional<Result> retry;
    const Result stored = store_failure(text, retry);
    if (retry) {
      return *retry;
    }
    if (stored.outcome != Outcome::ok) {
      remove_cache_item(engine_, key_);  // A get must not return an earlier request's result.
    }
    return refuse(cause_of_failed(failure.outcome));
  }

 private:
  Result commit() {
    Transaction transaction(engine_);
    transaction.protect_items();
    transaction.limit_cascades(permit_);
    transaction.include(key_);
    if (!prepare(transaction)) {
      return {failure_->outcome};
    }
    bool has_planned_result = false;
    const Result result = transaction.run([&](Plan& plan) {
      failure_.reset();
      const Result planned = make_plan(transaction, plan);
      has_planned_result = planned.outcome == Outcome::ok;
      return planned;
    });
    if (has_planned_result && result.outcome != Outcome::ok) {
      const Cause& cause = result.refusal ? *result.refusal.cause : causes::no_memory_for_batch;
      failure_ = {result.outcome, std::nullopt, std::string(cause.words)};
    }
    return result;
  }

  bool prepare(Transaction& transaction) {
    planned_.reserve(steps_.size());
    for (const Step& step : steps_) {
      planned_.emplace_back(engine_, step);
      first_final_read_ = step.writes() ? planned_.size() : first_final_read_;
    }
    transaction.expect_changes(first_final_read_ + 1);
    Prefetcher prefetcher(engine_);
    std::ranges::for_each(planned_, [&](const PlannedStep& step) { prefetcher.add(step.key()); });
    for (size_t index = 0; index < planned_.size(); ++index) {
      PlannedStep& step = planned_[index];
      std::optional<StepFailure> failure = step.prepare(transaction, prefetcher, permit_);
      if (!failure && step.key().is_lookup() && index < first_final_read_) {
        failure = {Outcome::invalid,
                   steps_[index].key + " is a lookup, and must be read after the last write"};
      }
      if (has_failed(index, failure)) {
        return false;
      }
    }
    prefetcher.finish();
    return true;
  }

  Result make_plan(Transaction& transaction, Plan& plan) {
    LockedSlot slot(plan, key_);
    if (const std::optional<Result> retry = answer_to_retry(slot)) {
      return *retry;
    }
    results_.clear();
    if (!plan_steps(plan, IndexReader(plan, nullptr, permit_), 0, first_final_read_) ||
        !apply_rules(transaction, plan) ||
        !plan_steps(plan, IndexReader(plan, transaction.index_changes(), permit_),
                    first_final_read_, planned_.size())) {
      plan.discard_changes();
      return {Outcome::conflict};  // failure_ has the cause, unless the plan will be made again.
    }

    const bool has_written = first_final_read_ != 0;
    const ItemAttributes attributes{.chosen_cas = has_written ? digest_ : 0, .kept = has_written};
    Result result = slot.put(contents_of(results_.finish(), plan.now), attributes);
    result.created = true;
    return result;
  }

  bool plan_steps(Plan& plan, const IndexReader& reader, size_t first, size_t end) {
    for (size_t index = first; index < end; ++index) {
      const PlannedStep& step = planned_[index];
      std::optional<StepFailure> failure =
          step.writes() ? step.plan_write(plan, results_) : step.plan_read(plan, reader, results_);
      if (!failure && !engine_.fits(key_, results_.size() + 1, 0)) {
        failure = {Outcome::too_large, "the result is over the size limit (-I)"};
      }
      if (has_failed(index, failure)) {
        return false;
      }
    }
    return true;
  }

  bool apply_rules(Transaction& transaction, const Plan& plan) {
    Result result{Outcome::ok};
    const bool is_accepted = transaction.apply_rules(result);
    cascaded_keys_ = result.cascaded_keys;
    if (result.refusal) {
      const std::string reason = tally_refusal(engine_, Key(), result).refusal.explain();
      failure_ = failure_of_rule(plan.keys_at_fault, result.outcome, reason);
    }
    return is_accepted;
  }

  // Blames the last step that wrote one of the keys. It names no key that the client may not use.
  BatchFailure failure_of_rule(std::vector<std::string> keys, Outcome outcome,
                               const std::string& reason) const {
    std::erase_if(keys, [this](const std::string& key) {
      return permit_ != nullptr && !permit_->allows_prefix_of(key);
    });
    BatchFailure failure{outcome, std::nullopt, reason};
    for (size_t index = 0; index < steps_.size(); ++index) {
      if (steps_[index].writes() && std::ranges::count(keys, steps_[index].key) != 0) {
        failure.step = index;
      }
    }
    if (!keys.empty()) {
      failure.why = keys.front() + ": " + reason + (keys.size() > 1 ? " (" + keys[1] + ")" : "");
    }
    return failure;
  }

  bool has_failed(size_t index, std::optional<StepFailure>& failure) {
    if (failure) {
      failure_ = {failure->outcome, index, std::move(failure->why)};
    }
    return failure.has_value();
  }

  std::optional<Result> answer_to_retry(const LockedSlot& slot) const {
    const Item* const item = slot.item();
    if (item == nullptr || !item->kept) {
      return std::nullopt;
    }
    if (item->cas != digest_) {
      return refuse(causes::token_used);
    }
    return Result{.outcome = Outcome::ok,
                  .cas = item->cas,
                  .value_bytes = item->value_bytes(),
                  .expiry = item->expiry};
  }

  Contents contents_of(std::string_view text, UnixTime now) const {
    const UnixTime asked = request_.contents.expiry;
    const bool is_read_only = permit_ != nullptr && permit_->is_read_only;
    const UnixTime latest = now + (is_read_only ? result_seconds_default : result_seconds_max);
    const UnixTime expiry = asked == never ? now + result_seconds_default : std::min(asked, latest);
    return {.value = text, .expiry = expiry};
  }

  Result store_failure(std::string_view text, std::optional<Result>& retry) {
    Transaction transaction(engine_);
    transaction.include(key_);
    return transaction.run([&](Plan& plan) {
      LockedSlot slot(plan, key_);
      retry = answer_to_retry(slot);
      return retry ? *retry : slot.put(contents_of(text, plan.now), {});
    });
  }

  Engine& engine_;
  const Key& key_;
  const Write& request_;
  const Permit* const permit_;
  const uint64_t digest_;
  std::vector<Step> steps_;
  std::vector<PlannedStep> planned_;
  size_t first_final_read_ = 0;  // This step and all the later ones only read.
  uint32_t cascaded_keys_ = 0;
  ResultText results_;
  std::optional<BatchFailure> failure_;
};

}  // namespace

[[gnu::noinline]] Result run_batch(Engine& engine, const Key& key, const Write& request,
                                   const Permit* permit) {
  const Cause* const cause = cause_to_refuse(engine, key, request);
  return tally_refusal(
      engine, key, cause != nullptr ? refuse(*cause) : Batch(engine, key, request, permit).run());
}

Result refuse_oversized_batch(Engine& engine, const Key& key, const Write& request) {
  if (const Cause* const cause = cause_to_refuse(engine, key, request)) {
    return tally_refusal(engine, key, refuse(*cause));
  }
  const BatchFailure failure{Outcome::too_large, std::nullopt,
                             "the batch is over the size limit (-I)"};
  return tally_refusal(engine, key, Batch(engine, key, request).fail(failure));
}

}  // namespace saekin::storage
