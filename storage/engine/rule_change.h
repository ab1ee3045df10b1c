// A request to change the rules of a running store, and the report on it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "storage/schema/schema.h"

namespace saekin::storage {

struct RuleChangeStatus {
  enum class State : uint8_t {
    none,
    building,
    applied,
    unchanged,  // The rules were in effect already.
    checked,    // A dry run has found no violation.
    refused,
  };

  uint64_t id = 0;
  State state = State::none;
  uint64_t checked_items = 0;
  uint64_t total_items = 0;
  // The new indexes need this much. It is an estimate if the pass has not seen every item.
  size_t memory_bytes = 0;
  std::vector<std::string> added{};  // These two hold the names of rules.
  std::vector<std::string> removed{};
  std::string reason{};       // This says why the change was refused.
  bool needs_leader = false;  // It was refused because the node does not lead.
  size_t violation_count = 0;
  std::vector<std::string> violations{};
};

struct RuleChange {
  Schema rules;
  bool is_dry_run = false;
  bool may_drop_rules = false;
  // If this is set, it is called once the data has passed, and the commit waits for its result. A
  // std::runtime_error in that refuses the change.
  std::function<std::future<void>()> before_commit{};
  // This is called with the final status. It must not call the store.
  std::function<void(const RuleChangeStatus&)> on_end = [](const RuleChangeStatus&) {};
};

}  // namespace saekin::storage
