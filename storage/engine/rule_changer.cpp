#include "storage/engine/rule_changer.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <thread>
#include <utility>

#include "storage/base/causes.h"
#include "storage/engine/collection_changes.h"
#include "storage/engine/transaction.h"
#include "storage/schema/catalog.h"
#include "storage/schema/rule_changes.h"
#include "storage/schema/transition.h"

namespace saekin::storage {
namespace {

using State = RuleChangeStatus::State;

// A build stops before it fills the kept quota, so that clients' writes still fit.
constexpr size_t kept_percent_max = 98;
// The number of a removed kind of record is never used again, so many changes can use up all.
constexpr size_t rule_numbers_max = std::numeric_limits<RuleNumber>::max() / 2;

constexpr const char* not_leader = "this node does not lead, and takes its rules from the leader";
constexpr const char* too_little_memory = "the new indexes do not fit in -m";

// Returns the names of the rules that are in effect in `table`, but not in `other`.
std::vector<std::string> names_only_in(const RuleTable& table, const RuleTable& other) {
  std::vector<std::string> names;
  for (size_t number = 0; number < table.all().size(); ++number) {
    const Rule& rule = table.all()[number];
    const bool is_shared = number < other.all().size() && other.all()[number].is_in_effect();
    if (rule.is_in_effect() && rule.kind != KeyKind::page && !is_shared) {
      names.push_back(rule.full_name());
    }
  }
  return names;
}

bool have_same_catalog(const Schema& current, Schema next) {
  next.applied_over = current.applied_over;
  return encode_catalog(next) == encode_catalog(current);
}

void refuse_lost_rules(const Schema& current, const Schema& wanted) {
  const std::vector<std::string> lost = lost_rules(describe_rules(current), wanted);
  if (!lost.empty()) {
    throw std::runtime_error(
        absl::StrCat("the new rules lack \"", absl::StrJoin(lost, "\", \""),
                     "\". To do without those, use saekin-cli rules apply --drop-rules"));
  }
}

}  // namespace

std::optional<uint64_t> RuleChanger::request(RuleChange change) {
  const std::lock_guard lock(status_mutex_);
  if (status_.state == State::building) {
    return std::nullopt;
  }
  queued_ = std::move(change);
  status_ = {.id = status_.id + 1, .state = State::building};
  return status_.id;
}

RuleChangeStatus RuleChanger::status() const {
  const std::lock_guard lock(status_mutex_);
  return status_;
}

bool RuleChanger::step() {
  const std::unique_lock lock(step_mutex_, std::try_to_lock);
  return lock && advance() == Progress::made;
}

bool RuleChanger::adopt(Schema rules) {
  const std::lock_guard lock(step_mutex_);
  if (run_to_end() == Progress::short_of_memory) {
    return false;
  }
  RuleTable next(arrange_like(engine_.rules.schema(), std::move(rules), IndexState::adopted),
                 engine_.rules);
  std::optional<RulesLock::Alone> alone;
  while (!(alone = engine_.rules_lock.try_alone())) {
    std::this_thread::yield();
  }
  if (!make_room_for_indexes(next)) {
    return false;
  }
  engine_.install(std::move(next));
  pass_.emplace(engine_);
  phase_ = Phase::cleaning;
  return true;
}

bool RuleChanger::finish() {
  const std::lock_guard lock(step_mutex_);
  return run_to_end() != Progress::short_of_memory;
}

RuleChanger::Progress RuleChanger::advance() {
  switch (phase_) {
    case Phase::idle:
      if (const std::lock_guard lock(status_mutex_); !queued_) {
        return Progress::none_needed;
      }
      propose();
      break;
    case Phase::building:
      build();
      break;
    case Phase::awaiting_consent:
      await_consent();
      break;
    case Phase::concluding:
      conclude();
      break;
    case Phase::cleaning:
      return clean();
    case Phase::vacating:
      vacate();
      break;
  }
  return Progress::made;
}

RuleChanger::Progress RuleChanger::run_to_end() {
  Progress progress = Progress::made;
  while (progress == Progress::made) {
    progress = advance();
  }
  return progress;
}

void RuleChanger::propose() {
  const uint64_t items = engine_.shards.statistics().items;
  std::optional<RulesLock::Alone> alone = engine_.rules_lock.try_alone();
  if (!alone) {
    return;
  }
  {
    const std::lock_guard lock(status_mutex_);
    change_ = std::exchange(queued_, std::nullopt);
    report_ = status_;
  }
  report_.total_items = items;
  term_ = engine_.journal != nullptr ? engine_.journal->term() : 0;
  try {
    install_proposal();
  } catch (const std::runtime_error& error) {
    report_.reason = error.what();
  }
  alone.reset();

  if (engine_.proposal) {
    pass_.emplace(engine_);
    phase_ = Phase::building;
    report_progress();
  } else {
    end(report_.reason.empty() ? State::unchanged : State::refused);
  }
}

// Does nothing if the rules are in effect already. Throws std::runtime_error to refuse them.
void RuleChanger::install_proposal() {
  const Schema& current = engine_.rules.schema();
  if (has_lost_leadership()) {
    throw std::runtime_error(not_leader);
  }
  if (engine_.rules.all().size() > rule_numbers_max) {
    throw std::runtime_error("too many rules have come and gone; restart the server first");
  }
  if (!change_->may_drop_rules) {
    refuse_lost_rules(current, change_->rules);
  }
  const Schema arranged = arrange_like(current, change_->rules, IndexState::proposed);
  Schema concluded = with_state(arranged, IndexState::proposed, IndexState::active);
  if (have_same_catalog(current, concluded)) {
    return;
  }

  RuleTable building(with_proposed_indexes(current, arranged), engine_.rules);
  RuleTable next(std::move(concluded), building);
  next.bind(*current_collections(engine_));
  report_.added = names_only_in(next, building);
  report_.removed = names_only_in(building, next);
  if (!make_room_for_indexes(building)) {
    throw std::runtime_error(too_little_memory);
  }
  engine_.install(std::move(building));
  engine_.proposal = std::make_unique<Proposal>(engine_.rules, std::move(next));
}

void RuleChanger::build() {
  const Reindex::Step step = pass_->step();
  const KeptQuota& quota = engine_.shards.quota();
  const bool fills_quota = quota.used_bytes() > quota.limit_bytes() / 100 * kept_percent_max &&
                           has_state(engine_.rules.schema(), IndexState::proposed);
  report_progress();
  if (has_lost_leadership()) {
    report_.reason = not_leader;
  } else if (step == Reindex::Step::short_of_memory || fills_quota) {
    report_.reason = too_little_memory;
  } else if (step == Reindex::Step::more) {
    return;
  }

  const bool may_commit =
      report_.reason.empty() && !change_->is_dry_run && engine_.proposal->violation_count() == 0;
  if (may_commit && change_->before_commit) {
    consent_ = change_->before_commit();
    phase_ = Phase::awaiting_consent;
  } else {
    phase_ = Phase::concluding;
  }
}

void RuleChanger::await_consent() {
  if (consent_.wait_for(std::chrono::microseconds(20)) == std::future_status::timeout) {
    return;
  }
  try {
    consent_.get();
  } catch (const std::runtime_error& error) {
    report_.reason = error.what();
  }
  phase_ = Phase::concluding;
}

void RuleChanger::conclude() {
  std::optional<RulesLock::Alone> alone = engine_.rules_lock.try_alone();
  if (!alone) {
    return;
  }
  report_progress();
  report_.violations = engine_.proposal->violations();
  if (report_.reason.empty() && report_.violation_count != 0) {
    report_.reason = "the data breaks the new rules";
  }
  const bool is_applied = report_.reason.empty() && !change_->is_dry_run && commit();
  const std::unique_ptr<Proposal> proposal = std::move(engine_.proposal);
  engine_.install(is_applied ? std::move(proposal->next())
                             : RuleTable(with_state(engine_.rules.schema(), IndexState::proposed,
                                                    IndexState::retiring),
                                         engine_.rules));
  if (is_applied) {
    try {
      create_declared_collections(engine_);
    } catch (const std::runtime_error& error) {  // The next start tries again.
      engine_.reporter.warn(error.what());
    }
  }
  alone.reset();

  pass_.emplace(engine_);
  phase_ = has_state(engine_.rules.schema(), IndexState::retiring) ? Phase::cleaning : Phase::idle;
  const State if_not_applied = report_.reason.empty() ? State::checked : State::refused;
  end(is_applied ? State::applied : if_not_applied);
}

// Journals the catalog, or else sets the reason why it cannot. The rules lock is held alone, so the
// node cannot stop leading meanwhile.
bool RuleChanger::commit() {
  const RuleTable& next = engine_.proposal->next();
  if (has_lost_leadership() || !make_room_for_indexes(next)) {
    report_.reason = has_lost_leadership() ? not_leader : too_little_memory;
    return false;
  }
  const std::string catalog = encode_catalog(next.schema());
  const Result result =
      Transaction(engine_).commit({.kind = Change::Kind::catalog, .contents = {catalog}});
  if (result.outcome != Outcome::ok) {
    report_.reason = causes::no_disk_space.words;
  }
  return result.outcome == Outcome::ok;
}

RuleChanger::Progress RuleChanger::clean() {
  const Reindex::Step step = pass_->step();
  if (step == Reindex::Step::finished) {
    phase_ = Phase::vacating;
  }
  return step == Reindex::Step::short_of_memory ? Progress::short_of_memory : Progress::made;
}

void RuleChanger::vacate() {
  if (const std::optional<RulesLock::Alone> alone = engine_.rules_lock.try_alone()) {
    Schema schema = with_state(engine_.rules.schema(), IndexState::adopted, IndexState::active);
    engine_.install(RuleTable(
        with_state(std::move(schema), IndexState::retiring, IndexState::vacant), engine_.rules));
    phase_ = Phase::idle;
  }
}

// A follower does not check references, so a proposal cannot outlive its term.
bool RuleChanger::has_lost_leadership() const {
  return engine_.is_follower || (engine_.journal != nullptr && engine_.journal->term() != term_);
}

// The rules lock is held alone, so the blocks that this frees are still free for Engine::install().
bool RuleChanger::make_room_for_indexes(const RuleTable& next) {
  size_t blocks = 0;
  for (size_t number = 0; number < next.all().size(); ++number) {
    const Rule& rule = next.all()[number];
    const bool has_table = rule.kind == KeyKind::unique_lookup || rule.kind == KeyKind::total;
    const bool exists = number < engine_.rule_data.size() && engine_.rule_data[number].unique;
    blocks += has_table && rule.state() != IndexState::vacant && !exists ? 1 : 0;
  }
  Reservation reservation(engine_.shards.pool());
  return reservation.reserve(blocks) ||
         (engine_.shards.reclaimer().make_room(nullptr, reservation, {}) && reservation.gather());
}

size_t RuleChanger::memory_bytes_needed() const {
  auto bytes = static_cast<double>(std::max<int64_t>(pass_->growth_bytes(), 0));
  for (size_t number = 0; number < engine_.rules.all().size(); ++number) {
    if (engine_.rules.all()[number].state() == IndexState::proposed) {
      bytes += static_cast<double>(engine_.tallies[number].bytes());
    }
  }
  const bool is_cut_short = report_.reason == too_little_memory && pass_->items() != 0;
  const double share_seen =
      is_cut_short ? static_cast<double>(pass_->items()) / static_cast<double>(report_.total_items)
                   : 1;
  return static_cast<size_t>(bytes / share_seen);
}

void RuleChanger::report_progress() {
  const bool has_advanced = std::exchange(report_.checked_items, pass_->items()) != pass_->items();
  if (!has_advanced && phase_ == Phase::building && report_.checked_items != 0) {
    return;
  }
  report_.total_items = std::max(report_.total_items, report_.checked_items);
  report_.memory_bytes = memory_bytes_needed();
  report_.violation_count = engine_.proposal->violation_count();
  const std::lock_guard lock(status_mutex_);
  status_ = report_;
}

void RuleChanger::end(State state) {
  report_.state = state;
  if (state == State::applied || state == State::checked) {
    report_.total_items = report_.checked_items;
  }
  change_->on_end(report_);
  change_.reset();
  const std::lock_guard lock(status_mutex_);
  status_ = std::move(report_);
}

}  // namespace saekin::storage
