#pragma once

#include <stdexcept>
#include <string>

#include "storage/recovery/data_folder.h"
#include "tests/storage/recovery/memory_folder.h"
#include "tests/storage/rules/account_store.h"

namespace saekin::storage {

// Holds the options for starting a DurableStore.
struct Start {
  Schema rules = account_rules();
  UnixTime time = test_start;
  size_t memory_bytes = 8 * mebibyte;
  size_t threads = 1;
  bool evict = true;
  bool may_drop_rules = false;
  SyncPolicy sync_policy = SyncPolicy::second;
  std::optional<ClusterStart> cluster{};
};

// A store that runs on a folder. Destroying it simulates a killed server: there is no clean
// shutdown.
class DurableStore : public AccountStore {
 public:
  explicit DurableStore(Folder& folder, const Start& start = {})
      : AccountStore({.memory_bytes = start.memory_bytes,
                      .memory_bytes_ceiling = 256 * mebibyte,
                      .evict = start.evict,
                      .threads = start.threads,
                      .start_time = at(start.time)},
                     start.rules),
        data(folder, engine(), config_for(start)) {}

  // Makes the changes as durable as a server does before it replies.
  void acknowledge() {
    data.journal().write();
    const Position required =
        syncs_every_change() ? data.journal().end() : sync_position_for(key("seq::user"));
    if (required > data.journal().synced()) {
      data.journal().sync();
    }
  }

  void tick(uint32_t seconds = 1) { data.tick(at(now() + seconds)); }

  void take_snapshot() { data.take_snapshot(); }

  void compact() {
    Compaction compaction = data.begin_compaction();
    while (compaction.step()) {
    }
  }

  uint64_t next_id() { return count(key("seq::user"), {}).number; }
  uint64_t cas_of(std::string_view name) { return peek(key(name))->cas; }

  std::string log;
  DataFolder data;

 private:
  DataFolder::Config config_for(const Start& start) {
    const auto note = [this](const std::string& line) { log += line + '\n'; };
    return {start.sync_policy, start.may_drop_rules, {note, note}, start.cluster};
  }
};

inline void offer_journal_seed(const MemoryFolder& folder) {
  if (!wants_seeds()) {
    return;
  }
  std::string joined;
  for (const auto& [name, bytes] : folder.files()) {
    joined.insert(name.ends_with(".snapshot") ? 0 : joined.size(), bytes.start);
  }
  offer_seed("journal", joined);
}

// Starts a store, runs `work`, acknowledges its changes, and then simulates a kill.
void run_and_kill(MemoryFolder& folder, const Start& start, auto work) {
  DurableStore store(folder, start);
  work(store);
  store.acknowledge();
  offer_journal_seed(folder);
}

// Tries to start a store. Returns the error message, or an empty string if the store starts. Also
// checks that a failed start leaves the folder unchanged.
inline std::string refusal_to_start(MemoryFolder& folder, const Start& start = {}) {
  const MemoryFolder::Files before = folder.files();
  try {
    const DurableStore store(folder, start);
    return "";
  } catch (const std::runtime_error& error) {
    EXPECT_TRUE(folder.files() == before);
    return error.what();
  }
}

inline testing::AssertionResult mentions(const std::string& text, std::string_view words) {
  if (text.find(words) == std::string::npos) {
    return testing::AssertionFailure() << "no \"" << words << "\" in: " << text;
  }
  return testing::AssertionSuccess();
}

}  // namespace saekin::storage
