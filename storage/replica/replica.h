#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "storage/engine/engine.h"
#include "storage/engine/rule_changer.h"
#include "storage/journal/frame_run.h"
#include "storage/recovery/data_folder.h"

namespace saekin::storage {

// The store cannot apply what the leader has committed.
class CannotFollow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One node's copy of a cluster's data. As a follower, it journals the leader's frames at once, and
// applies them when they are committed. One thread uses it.
//
// Every member throws std::runtime_error if the disk fails, as the Journal does.
class Replica {
 public:
  // The folder must have been opened for a cluster.
  Replica(DataFolder& data, Engine& engine, RuleChanger& rule_changer);

  // The store holds the journal's changes up to here. After a load, that is all of them.
  Position applied() const { return engine_.is_follower ? applied_ : journal_.written(); }

  // Whether the store is still building rules that the leader has changed. lead() would wait.
  bool is_adopting_rules() const;

  // Returns false if the disk is too full for one of the frames. Throws BadFrames.
  bool append(const FrameRun& run);
  // Throws CannotFollow.
  void apply_through(Position committed);
  // Drops the journal after the position. Returns false, and does nothing, if that needs the
  // folder to be cut and loaded again.
  bool cut(Position position);

  // Applies the whole journal, and starts the term with a synced entry. Throws CannotFollow.
  void lead(uint64_t cluster_id, Term term, TimePoint now);
  // No request may run at the same time or later.
  void stop_leading();

 private:
  struct WaitingFrame {
    std::string entries;
    Position end;
  };

  void check_continues(const CheckedFrame& frame) const;
  void apply(std::string_view entries);
  void commit(std::span<const Change> batch);
  void adopt_rules(std::string_view catalog);
  [[noreturn]] void fail_for_memory() const;
  void prefetch(std::span<const Change> changes) const;

  DataFolder& data_;
  Engine& engine_;
  RuleChanger& rule_changer_;
  Journal& journal_;
  Position applied_;
  std::deque<WaitingFrame> waiting_;
  size_t extra_memory_bytes_ = 0;

  // These two are kept only to reuse their memory.
  std::vector<Change> changes_;
  std::vector<size_t> batch_ends_;
};

}  // namespace saekin::storage
