#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace saekin::cli {

// Shows how far a long job has come: five times a second on a terminal, and otherwise every ten
// seconds.
class Progress {
 public:
  // `unit` follows the count, as in "items written".
  explicit Progress(std::string unit);
  ~Progress();

  // Throws client::Interrupted if a signal has arrived.
  void update(uint64_t done, std::optional<uint64_t> total = {});

 private:
  const std::string unit_;
  const std::chrono::milliseconds interval_;
  std::chrono::steady_clock::time_point next_report_;
};

// Sleeps, but throws client::Interrupted soon after a signal.
void pause_for(std::chrono::milliseconds duration);

}  // namespace saekin::cli
