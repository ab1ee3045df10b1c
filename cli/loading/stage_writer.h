#pragma once

#include <cstdint>

#include "cli/loading/load_plan.h"
#include "cli/local/progress.h"
#include "cli/remote/documents.h"
#include "cli/remote/server_rules.h"
#include "cli/remote/spool.h"

namespace saekin::cli {

// Writes the stages of a plan, and tallies the outcome of each item.
//
// An item that meets a conflict is tried again after the rest of its stage, because it may refer to
// a later record, or want a unique value that a later record gives up.
class StageWriter {
 public:
  static constexpr int rounds_max = 100;

  // Self-contained items are a consistent export of a whole server, so no target is missing.
  StageWriter(Documents& documents, const ServerRules& rules, LoadPlan& plan,
              bool is_self_contained);

  void write(Spool items, Opcode opcode);

 private:
  enum class OnConflict : uint8_t { try_again, refuse };

  // Returns the items that are to be tried again.
  Spool write_round(Spool& items, Opcode opcode, OnConflict on_conflict);
  // Returns false if the reply is a refusal.
  bool tally_success(const Item& item, const Frame& reply);
  void write_cycles(Spool& items);

  Documents& documents_;
  const ServerRules& rules_;
  LoadPlan& plan_;
  const bool is_self_contained_;
  Progress progress_{"items written"};
};

}  // namespace saekin::cli
