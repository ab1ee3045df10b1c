#include "storage/engine/plan.h"

namespace saekin::storage {

// Reindexing changes no value, so it cannot break a rule that is in effect.
[[gnu::noinline]] Refusal Plan::judge(RuleNumber rule, const Cause* cause, std::string_view key,
                                      std::string_view other_key) {
  if (cause == nullptr) {
    return {};
  }
  if (engine.rules[rule].state() == IndexState::proposed) {
    if (!violations) {
      violations = std::make_unique<std::vector<Violation>>();
    }
    violations->push_back({std::string(key), rule, cause, std::string(other_key)});
    return {};
  }
  if (origin == Origin::reindex) {
    return {};
  }
  blame(key, other_key);
  return {cause, &engine.tallies[rule]};
}

[[gnu::noinline]] void Plan::judge_extraction(const Key& record, const Extraction& extraction) {
  if (extraction.proposed_cause != nullptr) {
    const RuleNumber rule = engine.rules[record.rule].index_rule(extraction.proposed_index);
    judge(rule, extraction.proposed_cause, record.bytes);
  }
}

}  // namespace saekin::storage
