#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "storage/engine/engine.h"
#include "storage/recovery/headroom.h"
#include "storage/recovery/verification.h"

namespace saekin::storage {

// One thread's part of a replay. Every lane reads every entry, and applies those for its own
// shards. The changes to one key therefore keep their order.
//
// Each change is committed alone. No client can see the store yet, and a frame holds only whole
// batches, so the batches are still atomic.
class ReplayLane {
 public:
  struct Identity {
    size_t index;
    size_t lane_count;
  };

  // `flushes` is the number of flushes that the replay will meet.
  ReplayLane(Identity identity, const Verification& verification, Engine& engine,
             Headroom& headroom, uint64_t flushes);

  // Moves on to the next file. Items that had expired by `clock` are left out.
  void open(const FileReader& file, UnixTime clock);
  // Replays about this many bytes of the file. Returns false at its end.
  bool read(uint64_t bytes);

  // Every lane has met every lease, so call one of these on one lane, after the last file.
  void advance_sequences();
  void restore_leases();

  uint64_t entries_read() const { return entries_read_; }
  size_t largest_value_bytes() const { return largest_value_bytes_; }

 private:
  void apply_frame(std::span<const Change> changes);
  bool owns(const Change& change, const Key& key) const;
  void apply(const Change& change, const Key& key, uint64_t entry_number);
  void apply_to_item(const Change& change, const Key& key, UnixTime expiry);
  bool was_evicted(const Change& change) const;
  UnixTime expiry_to_store(const Change& change, uint64_t entry_number) const;
  void store(const Key& key, const Change& change, UnixTime expiry);
  Result commit(const Key& key, const Change& journaled, UnixTime expiry, bool kept);
  void remove(const Key& key);

  const Identity identity_;
  const Verification& verification_;
  Engine& engine_;
  Headroom& headroom_;
  std::optional<FileReader> file_;
  uint64_t entries_read_ = 0;
  uint64_t flushes_ahead_;
  size_t largest_value_bytes_ = 0;
  UnixTime expired_through_ = 0;
  std::optional<RuleTable> applied_rules_;
  std::map<KeyName, uint64_t> leases_;
};

}  // namespace saekin::storage
