#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <stop_token>
#include <string>

#include "server/durability/reply_gate.h"
#include "server/durability/wakeup.h"
#include "storage/recovery/data_folder.h"

namespace saekin::server {

// Takes a snapshot when one is due or asked for, or compacts the folder if no snapshot fits. It
// also sets how far the journal may grow meanwhile.
//
// The node of a cluster never compacts, because its followers may need any of its frames.
class Snapshotter {
 public:
  // How one of the two jobs has fared.
  struct Attempts {
    std::atomic<uint64_t> finished{0};
    std::atomic<uint64_t> failed{0};
    std::atomic<bool> is_running{false};
    std::chrono::steady_clock::time_point next_try{};
  };

  Snapshotter(storage::DataFolder& folder, ReplyGate& gate, Wakeup& wakeup, uint64_t backlog_bytes)
      : folder_(folder), gate_(gate), wakeup_(wakeup), backlog_bytes_(backlog_bytes) {
    limit_journal();
  }

  // The snapshot thread runs this. Any thread may call the other members.
  void run(const std::stop_token& stop);
  void request();
  // Does the same, unless a snapshot has ended in the last minute.
  void request_soon() { is_wanted_ = true; }

  const Attempts& snapshots() const { return snapshots_; }
  const Attempts& compactions() const { return compactions_; }
  // Returns the folder's size at most a second ago, or at the start of a snapshot in progress.
  uint64_t folder_bytes() const { return folder_bytes_; }

 private:
  void save_again(const std::string& lost_path, const std::stop_token& stop);
  void take(const std::stop_token& stop);
  bool await_settled(storage::Position position, const std::stop_token& stop);
  void trim_backlog();
  void compact(const std::stop_token& stop);
  void limit_journal();

  storage::DataFolder& folder_;
  ReplyGate& gate_;
  Wakeup& wakeup_;
  const uint64_t backlog_bytes_;
  std::atomic<bool> is_requested_{false};
  std::atomic<bool> is_wanted_{false};
  std::chrono::steady_clock::time_point taken_at_{};
  Attempts snapshots_;
  Attempts compactions_;
  std::atomic<uint64_t> folder_bytes_{0};
};

}  // namespace saekin::server
