#include "storage/engine/rule_changer.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <thread>
#include <utility>

#include "storage/base/causes.h"
#include "storage/base/unicode.h"
#include "storage/engine/collection_changes.h"
#include "storage/engine/rule_memory.h"
#include "storage/engine/transaction.h"
#include "storage/schema/catalog.h"
#include "storage/schema/rule_comparison.h"
#include "storage/schema/transition.h"

namespace saekin::storage {
namespace {

using State = RuleChangeStatus::State;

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
  std::vector<std::string> lost = lost_rules(describe_rules(current), wanted);
  std::ranges::move(lost_refusals(current, wanted), std::back_inserter(lost));
  if (!lost.empty()) {
    throw std::runtime_error(
        absl::StrCat("the new rules lack \"", absl::StrJoin(lost, "\", \""),
                     "\". To do without those, use saekin-cli rules apply --drop-rules"));
  }
}

// Whether every record has positions left for any set of new indexes.
bool has_spare_positions(const Schema& schema) {
  return std::ranges::all_of(schema.records, [](const RecordSchema& record) {
    const auto vacant = std::ranges::count(record.indexes, IndexState::vacant, &IndexSchema::state);
    return record.indexes.size() - static_cast<size_t>(vacant) + indexes_per_record_max <=
           index_positions_max;
  });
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

bool RuleChanger::is_building() const {
  const std::lock_guard lock(status_mutex_);
  return status_.state == State::building;
}

bool RuleChanger::step() {
  const std::unique_lock lock(step_mutex_, std::try_to_lock);
  return lock && advance() == Progress::made;
}

// Returns false if memory runs short.
bool RuleChanger::advance_while(auto condition) {
  while (condition()) {
    if (advance() == Progress::short_of_memory) {
      return false;
    }
  }
  return true;
}

// A proposal from this node's own time as the leader ends within a few steps.
bool RuleChanger::adopt(Schema rules) {
  const std::lock_guard lock(step_mutex_);
  if (!advance_while([this] {
        return engine_.proposal != nullptr || !has_spare_positions(engine_.rules.schema());
      })) {
    return false;
  }
  RuleTable next(arrange_like(engine_.rules.schema(), std::move(rules), IndexState::adopted),
                 engine_.rules);
  std::optional<RulesLock::Alone> alone;
  while (!(alone = engine_.rules_lock.try_alone())) {
    std::this_thread::yield();
  }
  if (!make_room_for_indexes(engine_, next)) {
    return false;
  }
  engine_.install(std::move(next));
  pass_.emplace(engine_);
  phase_ = Phase::cleaning;
  is_adopting_ = true;
  return true;
}

bool RuleChanger::finish_adopting() {
  const std::lock_guard lock(step_mutex_);
  return advance_while([this] { return is_adopting(); });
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
  // Even if no rule changes, the next start must know which file these rules are newer than.
  changes_any_rule_ = !have_same_catalog(current, concluded);
  const bool has_same_file =
      concluded.applied_over == current.applied_over.value_or(digest_of_catalog(current));
  if (!changes_any_rule_ && (has_same_file || change_->is_dry_run)) {
    return;
  }

  RuleTable building(with_proposed_indexes(current, arranged), engine_.rules);
  RuleTable next(std::move(concluded), building);
  next.bind(*current_collections(engine_));
  report_.added = names_only_in(next, building);
  report_.removed = names_only_in(building, next);
  if (!make_room_for_indexes(engine_, building)) {
    throw std::runtime_error(too_little_memory);
  }
  engine_.install(std::move(building));
  engine_.proposal = std::make_unique<Proposal>(engine_.rules, std::move(next));
}

void RuleChanger::build() {
  const Reindex::Step step = pass_->step();
  report_progress();
  if (has_lost_leadership()) {
    report_.reason = not_leader;
  } else if (step == Reindex::Step::short_of_memory || must_stop_building(engine_)) {
    report_.reason = too_little_memory;
  } else if (step == Reindex::Step::more) {
    return;
  } else if (const auto rule = find_outgrown_quota(engine_, engine_.proposal->next())) {
    report_.reason = "the new indexes take " + quote(engine_.tallies[*rule].name) +
                     " beyond its quota; raise that too";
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
  const State if_applied = changes_any_rule_ ? State::applied : State::unchanged;
  end(is_applied ? if_applied : if_not_applied);
}

// Journals the catalog, or else sets the reason why it cannot. The rules lock is held alone, so the
// node cannot stop leading meanwhile.
bool RuleChanger::commit() {
  const RuleTable& next = engine_.proposal->next();
  if (has_lost_leadership() || !make_room_for_indexes(engine_, next)) {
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
  if (std::optional<RulesLock::Alone> alone = engine_.rules_lock.try_alone()) {
    Schema schema = with_state(engine_.rules.schema(), IndexState::adopted, IndexState::active);
    engine_.install(RuleTable(
        with_state(std::move(schema), IndexState::retiring, IndexState::vacant), engine_.rules));
    phase_ = Phase::idle;
    alone.reset();
    if (is_adopting_.exchange(false)) {
      engine_.reporter.info("the leader's new rules are built");
    }
  }
}

// A follower does not check references, so a proposal cannot outlive its term.
bool RuleChanger::has_lost_leadership() const {
  return engine_.is_follower || (engine_.journal != nullptr && engine_.journal->term() != term_);
}

void RuleChanger::report_progress() {
  const bool has_advanced = std::exchange(report_.checked_items, pass_->items()) != pass_->items();
  if (!has_advanced && phase_ == Phase::building && report_.checked_items != 0) {
    return;
  }
  report_.total_items = std::max(report_.total_items, report_.checked_items);
  report_.memory_bytes = bytes_of_proposed_indexes(engine_) +
                         static_cast<size_t>(std::max<int64_t>(pass_->growth_bytes(), 0));
  if (report_.reason == too_little_memory && report_.checked_items != 0) {
    report_.memory_bytes = report_.memory_bytes / report_.checked_items * report_.total_items;
  }
  report_.violation_count = engine_.proposal->violation_count();
  const std::lock_guard lock(status_mutex_);
  status_ = report_;
}

void RuleChanger::end(State state) {
  report_.state = state;
  report_.needs_leader = report_.reason == not_leader;
  if (state == State::applied || state == State::checked) {
    report_.total_items = report_.checked_items;
  }
  change_->on_end(report_);
  change_.reset();
  const std::lock_guard lock(status_mutex_);
  status_ = std::move(report_);
}

}  // namespace saekin::storage
