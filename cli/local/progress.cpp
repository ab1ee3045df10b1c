#include "cli/local/progress.h"

#include <unistd.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "cli/local/terminal.h"
#include "client/errors.h"

namespace saekin::cli {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

Progress::Progress(std::string unit)
    : unit_(std::move(unit)),
      interval_(isatty(STDERR_FILENO) == 1 ? 200ms : 10'000ms),
      next_report_(steady_clock::now() + interval_) {}

Progress::~Progress() {
  erase_status();
}

void Progress::update(uint64_t done, std::optional<uint64_t> total) {
  client::throw_if_interrupted();
  if (const auto now = steady_clock::now(); now >= next_report_) {
    next_report_ = now + interval_;
    const std::string of_total = total ? " of " + std::to_string(*total) : "";
    show_status(std::to_string(done) + of_total + ' ' + unit_);
  }
}

void pause_for(std::chrono::milliseconds duration) {
  for (; duration > 0ms; duration -= 50ms) {
    std::this_thread::sleep_for(std::min(duration, 50ms));
    client::throw_if_interrupted();
  }
}

}  // namespace saekin::cli
