// How the rules change while the store serves:
//
// 1. Propose. The new indexes are added beside the present ones. Writes maintain them, but clients
//    cannot see them, and a write that breaks one is only noted.
// 2. Build. One pass gives every stored record its keys in them.
// 3. Conclude. If nothing was noted, the new catalog is journaled and takes effect. Otherwise the
//    new indexes are retired, and nothing else has changed.
// 4. Clean. Another pass empties the retired indexes, and their memory is freed.
//
// Only step 3 is journaled, so a crash leaves the old rules or the new. A follower puts the catalog
// into effect when it applies that entry, and then builds and cleans in one pass.

#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <string>

#include "storage/engine/engine.h"
#include "storage/engine/reindex.h"
#include "storage/engine/rule_change.h"

namespace saekin::storage {

// Thread-safe. Do not hold the RulesLock when you call step(), adopt() or finish_adopting().
class RuleChanger {
 public:
  explicit RuleChanger(Engine& engine) : engine_(engine) {}

  // Queues the change and returns its id. Returns nothing while an earlier one is being built.
  std::optional<uint64_t> request(RuleChange change);
  RuleChangeStatus status() const;
  bool is_building() const;

  // Takes one short step. Returns false if there is nothing to do for now.
  bool step();

  // The rest are for a follower. The first two return false if its memory is too small.

  // Puts the leader's rules into effect. It does not wait for the indexes of earlier ones.
  bool adopt(Schema rules);
  // Builds the rest of the leader's rules now, so that this node can lead.
  bool finish_adopting();
  bool is_adopting() const { return is_adopting_; }

 private:
  enum class Phase : uint8_t { idle, building, awaiting_consent, concluding, cleaning, vacating };
  enum class Progress : uint8_t { made, none_needed, short_of_memory };

  Progress advance();
  bool advance_while(auto condition);
  void propose();
  void install_proposal();
  void build();
  void await_consent();
  void conclude();
  bool commit();
  Progress clean();
  void vacate();

  bool has_lost_leadership() const;
  void report_progress();
  void end(RuleChangeStatus::State state);

  Engine& engine_;
  std::atomic<bool> is_adopting_{false};

  std::mutex step_mutex_;  // This guards the members below. Only its holder replaces the rules.
  Phase phase_ = Phase::idle;
  std::optional<RuleChange> change_;
  RuleChangeStatus report_;
  bool changes_any_rule_ = false;
  Term term_ = 0;
  std::optional<Reindex> pass_;
  std::future<void> consent_;

  mutable std::mutex status_mutex_;  // This guards the two members below.
  std::optional<RuleChange> queued_;
  RuleChangeStatus status_;
};

}  // namespace saekin::storage
