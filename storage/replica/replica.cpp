#include "storage/replica/replica.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>

#include "storage/base/unicode.h"
#include "storage/engine/clock_steps.h"
#include "storage/engine/collection_changes.h"
#include "storage/engine/leadership.h"
#include "storage/engine/streamed_batch.h"
#include "storage/journal/entry.h"
#include "storage/journal/frame_cursor.h"
#include "storage/schema/catalog.h"

namespace saekin::storage {
namespace {

// The same items take a little more or less memory on each node. A follower may therefore pass its
// limit by this share, so that it can hold what fills a leader with the same limit.
constexpr size_t extra_memory_percent_max = 10;

}  // namespace

Replica::Replica(DataFolder& data, Engine& engine, RuleChanger& rule_changer)
    : data_(data),
      engine_(engine),
      rule_changer_(rule_changer),
      journal_(data.journal()),
      applied_(journal_.end()) {}

bool Replica::is_adopting_rules() const {
  return rule_changer_.is_adopting();
}

bool Replica::append(const FrameRun& run) {
  return for_each_frame(run, [this](const CheckedFrame& frame) {
    check_continues(frame);
    if (!journal_.append(frame)) {
      return false;
    }
    waiting_.push_back({std::string(frame.entries), frame.header.end_position});
    return true;
  });
}

// A term starts with the first entry of a frame, and nowhere else.
void Replica::check_continues(const CheckedFrame& frame) const {
  const auto is_term = [](const Change& change) { return change.kind == Change::Kind::term; };
  bool has_its_term = frame.header.term == journal_.term() && frame.header.term != 0;
  if (is_term(frame.changes.front())) {
    const TermStart start = term_start_in(frame.changes.front()).value_or(TermStart());
    has_its_term = start.term == frame.header.term && start.term > journal_.term() &&
                   start.position == journal_.end();
  }
  if (frame.header.end_position != journal_.end() + frame.entries.size() || !has_its_term ||
      std::ranges::any_of(frame.changes.subspan(1), is_term)) {
    throw BadFrames(absl::StrCat("a frame does not follow position ", journal_.end(), " of term ",
                                 journal_.term()));
  }
}

void Replica::apply_through(Position committed) {
  for (; !waiting_.empty() && waiting_.front().end <= committed; waiting_.pop_front()) {
    apply(waiting_.front().entries);
    applied_ = waiting_.front().end;
  }
}

bool Replica::cut(Position position) {
  if (position < applied_) {
    return false;
  }
  if (!journal_.cut(FrameCursor::after(data_.folder(), journal_.history(), position).place())) {
    return false;
  }
  std::erase_if(waiting_, [&](const WaitingFrame& frame) { return frame.end > position; });
  return true;
}

void Replica::lead(uint64_t cluster_id, Term term, TimePoint now) {
  apply_through(journal_.end());
  if (!rule_changer_.finish_adopting()) {
    fail_for_memory();
  }
  const auto rules_lock = engine_.rules_lock.share();
  begin_leading(engine_, cluster_id, term);
  journal_.sync();
  advance_engine_clock(engine_, now);
  data_.remove_orphans();
  try {
    create_declared_collections(engine_);
  } catch (const std::runtime_error& error) {  // The cluster's other data can still be served.
    engine_.reporter.warn(error.what());
  }
}

void Replica::stop_leading() {
  const auto rules_lock = engine_.rules_lock.share();
  storage::stop_leading(engine_);
  journal_.write();
  applied_ = journal_.end();
}

void Replica::apply(std::string_view entries) {
  decode_entries(entries, format_version, changes_, &batch_ends_);
  const std::span<const Change> changes = changes_;
  auto rules_lock = engine_.rules_lock.share();
  size_t start = 0;
  size_t prefetched = 0;
  for (const size_t end : batch_ends_) {
    if (start >= prefetched) {
      prefetched = std::min(start + ShardSet::prefetch_batch_size, changes.size());
      prefetch(changes.subspan(start, prefetched - start));
    }
    if (changes[start].kind == Change::Kind::catalog) {
      rules_lock.unlock();
      adopt_rules(changes[start].contents.value);
      rules_lock.lock();
    } else {
      commit(changes.subspan(start, end - start));
    }
    start = end;
  }
}

void Replica::commit(std::span<const Change> batch) {
  const size_t limit_bytes = engine_.memory_bytes;
  const size_t extra_bytes_max = std::min(limit_bytes / 100 * extra_memory_percent_max,
                                          engine_.memory_bytes_ceiling - limit_bytes);
  Result result = commit_streamed_batch(engine_, batch);
  while (result.outcome == Outcome::no_memory && extra_memory_bytes_ < extra_bytes_max) {
    extra_memory_bytes_ = std::min(extra_memory_bytes_ + limit_bytes / 100, extra_bytes_max);
    engine_.shards.pool().set_limit(limit_bytes + extra_memory_bytes_);
    result = commit_streamed_batch(engine_, batch);
  }
  if (result.outcome == Outcome::no_memory) {
    fail_for_memory();
  }
  if (result.outcome != Outcome::ok) {
    throw CannotFollow(absl::StrCat(
        "the leader's change to ", quote(batch.front().key), " cannot be applied here: ",
        result.refusal.explain(), ". Empty this node's data folder, and it will get a full copy"));
  }
}

void Replica::adopt_rules(std::string_view catalog) {
  std::optional<Schema> rules = decode_catalog(catalog);
  if (!rules || rules->empty()) {
    throw CannotFollow("the leader's new rules need a newer saekin");
  }
  if (!rule_changer_.adopt(std::move(*rules))) {
    fail_for_memory();
  }
  engine_.reporter.info("the leader has changed the rules");
}

void Replica::fail_for_memory() const {
  throw CannotFollow(absl::StrCat("the cluster's data does not fit in -m ",
                                  engine_.memory_bytes / 1024 / 1024,
                                  ". Start this node with as much memory as the leader has"));
}

void Replica::prefetch(std::span<const Change> changes) const {
  std::array<Key, ShardSet::prefetch_batch_size> keys;
  std::ranges::transform(changes, keys.begin(), [this](const Change& change) {
    return engine_.rules.route(change.collection, change.key);
  });
  engine_.shards.prefetch({keys.data(), changes.size()});
}

}  // namespace saekin::storage
