// What each step of a batch means. A step is prepared once, with nothing locked, and may then be
// planned several times.

#pragma once

#include <optional>
#include <string>

#include "storage/batch/result_text.h"
#include "storage/batch/steps.h"
#include "storage/engine/index_reader.h"
#include "storage/engine/prefetcher.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {

struct StepFailure {
  Outcome outcome;
  std::string why;
};

class PlannedStep {
 public:
  // `step` must outlive this object.
  PlannedStep(Engine& engine, const Step& step)
      : engine_(engine), step_(step), key_(engine.rules.route(step.key)) {}

  const Key& key() const { return key_; }
  bool writes() const { return step_.writes(); }

  // Parses any record, and names the step's keys to the transaction.
  std::optional<StepFailure> prepare(Transaction& transaction, Prefetcher& prefetcher,
                                     const Permit* permit);

  // These add the step's result to `results`. The second is for a get or a check, and `reader`
  // answers for a lookup.
  std::optional<StepFailure> plan_write(Plan& plan, ResultText& results) const;
  std::optional<StepFailure> plan_read(Plan& plan, const IndexReader& reader,
                                       ResultText& results) const;

 private:
  Write as_write() const;
  const Cause* cause_to_refuse() const;
  std::optional<StepFailure> plan_count(Plan& plan, ResultText& results) const;
  StepFailure failure_of(const Result& result) const;
  StepFailure conflict(const std::string& words) const;

  Engine& engine_;
  const Step& step_;
  const Key key_;
  Extraction extraction_;
};

}  // namespace saekin::storage
