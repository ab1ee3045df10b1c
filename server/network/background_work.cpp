#include "server/network/background_work.h"

#include <algorithm>

#include <asio/post.hpp>

namespace saekin::server {
namespace {

// A step cleans at most one 64 KiB segment, so each worker searches up to 256 MiB a second.
constexpr size_t steps_per_sweep_max = 4096;
constexpr std::chrono::milliseconds rule_change_time_max{1};

}  // namespace

void BackgroundWork::start_sweep() {
  const bool under_way = sweep_steps_left_ != 0;
  sweep_steps_left_ = steps_per_sweep_max;
  if (!under_way) {
    continue_sweep();
  }
}

void BackgroundWork::start_rule_change() {
  if (!last_rule_step_at_) {
    last_rule_step_at_ = Clock::now();
    continue_rule_change();
  }
}

void BackgroundWork::continue_sweep() {
  if (--sweep_steps_left_ != 0 && !is_stopped_ && sweep()) {
    asio::post(io_, [this] { continue_sweep(); });
  } else {
    sweep_steps_left_ = 0;
  }
}

bool BackgroundWork::sweep() {
  const auto rules_lock = store_.rules_lock().share();
  return store_.sweep();
}

// The steps take an eighth as long as the clients' turns have just taken. A change therefore delays
// replies by about that share, however busy the thread is.
void BackgroundWork::continue_rule_change() {
  const Clock::time_point start = Clock::now();
  const Clock::time_point end =
      start + std::min<Clock::duration>((start - *last_rule_step_at_) / 8, rule_change_time_max);
  bool has_more = !is_stopped_ && store_.continue_rule_change();
  while (has_more && Clock::now() < end) {
    has_more = store_.continue_rule_change();
  }
  last_rule_step_at_ = has_more ? std::optional(Clock::now()) : std::nullopt;
  if (has_more) {
    asio::post(io_, [this] { continue_rule_change(); });
  }
}

}  // namespace saekin::server
