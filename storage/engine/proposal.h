#pragma once

#include <cstddef>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "storage/base/outcome.h"
#include "storage/schema/rule_table.h"
#include "storage/table/item.h"

namespace saekin::storage {

// One way in which an item breaks rules that are not in effect yet.
struct Violation {
  std::string key;
  RuleNumber rule;  // This is a rule of the proposal.
  const Cause* cause;
  std::string other_key{};  // It holds a unique value, is a missing target, or refers to the key.
};

// Rules that will take effect unless the data breaks them. While it exists, the engine maintains
// its new indexes, and notes here every write that it would have refused. Thread-safe.
class Proposal {
 public:
  static constexpr size_t violations_named_max = 1000;

  // `current` must outlive this object.
  Proposal(const RuleTable& current, RuleTable next) : current_(current), next_(std::move(next)) {}

  RuleTable& next() { return next_; }

  // These two check what no index can: that the key keeps its meaning, and that the item may have
  // its lifetime. The first returns null if it passes, and the second notes a violation.
  const Cause* cause_to_refuse(const Key& key, const Contents& contents) const;
  void check_item(const Key& key, const Contents& contents) noexcept;
  void note(const Violation& violation) noexcept;

  size_t violation_count() const;
  // Returns one line for each violation, up to the limit.
  std::vector<std::string> violations() const;

 private:
  void note(std::string_view key, RuleNumber rule, const Cause& cause,
            std::string_view other_key) noexcept;

  const RuleTable& current_;
  RuleTable next_;
  mutable std::mutex mutex_;  // This guards the two members below.
  std::set<std::string> named_;
  size_t unnamed_ = 0;
};

}  // namespace saekin::storage
