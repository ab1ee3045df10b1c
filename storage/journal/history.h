#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/base/position.h"
#include "storage/journal/write_batch.h"

namespace saekin::storage {

// The place in a journal file at which the record after `position` starts a frame.
struct FramePlace {
  Position position = 0;
  uint64_t generation = 0;
  uint64_t offset = 0;
};

// What a node of a cluster knows about its journals, apart from their records. Not thread-safe.
class History {
 public:
  // A follower that has missed more terms than this needs a full copy.
  static constexpr size_t terms_max = 1024;

  const std::vector<TermStart>& terms() const { return terms_; }
  Term last_term() const { return terms_.empty() ? 0 : terms_.back().term; }
  // A term that is not above the last one is ignored, because a snapshot repeats the terms.
  void note_term(const TermStart& start);
  void forget_terms() { terms_.clear(); }

  // Call this for each frame, and for the start of each file. It keeps about one place for each
  // MiB.
  void note_place(const FramePlace& place);
  // Returns the last place that is known at or before the position.
  std::optional<FramePlace> place_before(Position position) const;
  // The journal files reach back to this position.
  Position first_position() const { return places_.front().position; }
  void forget_files_before(uint64_t generation);

  void note_snapshot(uint64_t generation, Position walk_end);
  uint64_t snapshot_generation() const { return snapshot_generation_; }
  // The journal cannot be cut before this, because the snapshot may hold changes up to here.
  Position walk_end() const { return walk_end_; }

  void cut(const FramePlace& place);

 private:
  std::vector<TermStart> terms_;
  std::vector<FramePlace> places_;
  uint64_t snapshot_generation_ = 0;
  Position walk_end_ = 0;
};

// Returns the entry that records the start of a term. It refers to `value`, which it fills.
Change term_entry(const TermStart& start, std::string& value);
// Returns nothing if the entry is malformed.
std::optional<TermStart> term_start_in(const Change& entry);

}  // namespace saekin::storage
