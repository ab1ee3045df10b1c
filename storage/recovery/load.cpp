#include "storage/recovery/load.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "storage/recovery/headroom.h"
#include "storage/recovery/index_rebuild.h"
#include "storage/recovery/literal_stars.h"
#include "storage/recovery/orphans.h"
#include "storage/recovery/replay.h"
#include "storage/schema/rule_comparison.h"

namespace saekin::storage {
namespace {

std::string quote_rules(const std::vector<std::string>& rules) {
  return absl::StrCat("\"", absl::StrJoin(rules, "\", \""), "\"");
}

void check_loadable(const Verification& verification, const std::string& path, const Schema& schema,
                    bool may_drop_rules, const Reporter& reporter) {
  if (!verification.damage.empty()) {
    throw std::runtime_error(
        absl::StrCat(verification.damage.front(),
                     ". Nothing was changed; restore a backup, or copy what is sound with",
                     " --data-dir ", path, " --salvage-to NEW_DIR"));
  }
  const std::vector<std::string> lost = lost_rules(verification.rules, schema);
  if (lost.empty()) {
    return;
  }
  if (!may_drop_rules) {
    throw std::runtime_error(absl::StrCat(
        path, " was written under rules that this start lacks. Nothing was changed; give them with",
        " --rules, or do without them with --drop-rules. The rules are ", quote_rules(lost)));
  }
  reporter.warn("dropping the rules " + quote_rules(lost));
}

// If the wall clock was set during an earlier run, the stored times are not wall times, and this
// run must keep the same offset. The offset shrinks only as far as is needed to keep time from
// going back.
void continue_clock(Clock& clock, const Verification& verification, const std::string& path) {
  if (verification.clock_offset == 0) {
    return;
  }
  if (verification.clock_offset <= int64_t{clock.now()} - never) {
    throw std::runtime_error(path +
                             " has a clock offset that puts the time past the year 2106. Nothing"
                             " was changed; check the wall clock");
  }
  const int64_t offset_max = int64_t{clock.now()} - verification.journals.back().clock;
  clock.shift_to_offset(std::min(verification.clock_offset, offset_max));
}

// A follower loads at the leader's last time, because a later journal record may still extend an
// item's lifetime.
void keep_to_leader_time(Clock& clock, Verification& verification) {
  clock.reset_to(TimePoint(std::chrono::seconds(verification.leader_time)));
  for (Verification::JournalFile& journal : verification.journals) {
    journal.clock = verification.leader_time;
  }
}

}  // namespace

Loaded load_folder(Verification& verification, const std::string& path, Engine& engine,
                   bool may_drop_rules, const Reporter& reporter) {
  const Schema& schema = engine.rules.schema();
  const std::vector<std::string> rules = describe_rules(schema);
  // A salvage can keep declared items and lose the list of their rules. One unknown rule stands for
  // that list, so that the start needs --rules or --drop-rules as it would for any lost rule.
  if (verification.has_declared_items && verification.rules.empty() && rules.empty()) {
    verification.rules = {"those that a salvage has lost"};
  }
  check_loadable(verification, path, schema, may_drop_rules, reporter);
  const bool replaces_applied_rules =
      verification.catalog && verification.catalog->applied_over != schema.applied_over;
  Loaded loaded{.time = engine.clock.time_point(),
                .rules_have_changed = verification.rules != rules || replaces_applied_rules};
  if (verification.is_new()) {
    return loaded;
  }

  reporter.info(
      absl::StrCat("loading ", verification.entries, " entries, ", verification.bytes(), " bytes"));
  engine.shards.raise_cas(verification.cas + cas_margin);
  continue_clock(engine.clock, verification, path);
  loaded.time = engine.clock.time_point();
  if (engine.is_follower) {
    keep_to_leader_time(engine.clock, verification);
  }

  Headroom headroom(engine);
  loaded.largest_value_bytes = replay(verification, engine, headroom, reporter);
  loaded.orphans = find_orphans(engine, verification.rules);
  if (loaded.rules_have_changed) {  // The start then takes a snapshot, so no journal is needed.
    remove_orphans(engine, std::exchange(loaded.orphans, {}), Origin::replay);
  }
  engine.may_have_orphans = !loaded.orphans.empty();

  size_t dropped_lookups = 0;
  if (!schema.empty()) {
    reporter.info("loading: checking the rules and building the lookups");
    keep_literal_stars_where_needed(engine, verification, reporter);
    dropped_lookups = rebuild_indexes(engine, headroom);
  }
  headroom.restore_limits();
  if (dropped_lookups != 0) {
    reporter.info(absl::StrCat("dropping ", dropped_lookups,
                               " hand-written lookups that agree with the rules"));
  }
  return loaded;
}

}  // namespace saekin::storage
