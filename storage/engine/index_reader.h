#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/text_list.h"
#include "storage/engine/index_changes.h"
#include "storage/engine/operations.h"
#include "storage/schema/page_query.h"
#include "storage/schema/permit.h"

namespace saekin::storage {

// Reads the indexes, either as they are or as a plan will leave them.
class IndexReader {
 public:
  struct Slice {
    TextList members;
    std::string resume_after;  // This is empty at the end of the range.
  };

  // Each read takes the locks that it needs.
  explicit IndexReader(Engine& engine, const Permit* permit = nullptr)
      : engine_(engine), permit_(permit) {}
  // The plan's transaction holds the locks. `changes` is null if the plan changes no index.
  IndexReader(Plan& plan, const IndexChanges* changes, const Permit* permit)
      : engine_(plan.engine), permit_(permit), plan_(&plan), changes_(changes) {}

  Engine& engine() const { return engine_; }
  bool may_read(const Key& record) const { return permit_ == nullptr || permit_->allows(record); }
  bool may_read(const PageQuery& query) const {
    return permit_ == nullptr || permit_->allows_page(engine_.rules, query);
  }

  // Returns the entry of a unique index or of a total.
  LockedItem entry(RuleNumber rule, std::string_view index_key) const;
  // Reading a record does not count as a use of it.
  LockedItem record(const Key& key) const;
  // Leaves out expired members. If there are very many, the slice may be short of the query's limit
  // before the end of the range.
  Slice slice(const PageQuery& query) const;

 private:
  std::unique_lock<ShardMutex> lock(RuleNumber rule) const;
  UnixTime now() const { return plan_ != nullptr ? plan_->now : engine_.clock.now(); }

  Engine& engine_;
  const Permit* const permit_;
  Plan* const plan_ = nullptr;
  const IndexChanges* const changes_ = nullptr;
};

}  // namespace saekin::storage
