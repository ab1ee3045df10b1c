#include "bench/load/runner.h"

#include <deque>
#include <future>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "bench/load/client.h"

namespace saekin::load {
namespace {

using Seconds = std::chrono::duration<double>;

// Gives a connection its even share of the operations and the rate.
Schedule schedule_for(size_t connection, const Settings& settings, Clock::time_point start) {
  const auto after = [start](Seconds time) {
    return start + std::chrono::duration_cast<Clock::duration>(time);
  };
  Schedule schedule{.depth = settings.depth, .first_due = start};
  if (settings.operations) {
    const bool takes_extra = connection < *settings.operations % settings.connections;
    schedule.operations = *settings.operations / settings.connections + (takes_extra ? 1 : 0);
  }
  if (settings.seconds) {
    schedule.deadline = after(Seconds(*settings.seconds));
  }
  if (settings.rate) {
    const Seconds between_operations(1 / *settings.rate);
    schedule.first_due = after(between_operations * connection);
    schedule.interval = between_operations * settings.connections;
  }
  return schedule;
}

// One thread's event loop and clients. The thread runs connections `index`, `index + threads`,
// `index + 2 * threads` and so on.
class LoadThread {
 public:
  LoadThread(size_t index, const Settings& settings, Workload& workload)
      : index_(index), settings_(settings), state_{Random(settings.seed + index)} {
    for (size_t number = index; number < settings.connections; number += settings.threads) {
      clients_.emplace_back(connect(io_, settings), settings.dialect, workload, state_);
    }
  }
  ~LoadThread() { io_.stop(); }
  LoadThread(const LoadThread&) = delete;
  LoadThread& operator=(const LoadThread&) = delete;

  void start(Clock::time_point start) {
    finished_ = std::async(std::launch::async, [this, start] {
      for (size_t at = 0; at < clients_.size(); ++at) {
        clients_[at].start(schedule_for(index_ + at * settings_.threads, settings_, start));
      }
      io_.run();
    });
  }

  // Returns true if the thread finishes by `time`. If the thread failed, rethrows its exception.
  bool wait_until(Clock::time_point time) {
    if (finished_.valid() && finished_.wait_until(time) == std::future_status::ready) {
      finished_.get();
    }
    return !finished_.valid();
  }

  const ThreadState& state() const { return state_; }

 private:
  const size_t index_;
  const Settings& settings_;
  asio::io_context io_{1};
  ThreadState state_;
  std::deque<Client> clients_;
  // This member must be last, because its destructor waits for the thread.
  std::future<void> finished_;
};

// Waits for the threads to finish, and checks their progress once a second.
void watch(std::deque<LoadThread>& threads, const Settings& settings, Clock::time_point start) {
  uint64_t operations_before = 0;
  int silent_seconds = 0;
  for (int second = 1;; ++second) {
    bool finished = true;
    uint64_t operations = 0;
    bool waiting = false;
    for (LoadThread& thread : threads) {
      finished = thread.wait_until(start + std::chrono::seconds(second)) && finished;
      operations += thread.state().operations_finished;
      waiting = waiting || thread.state().requests_unanswered != 0;
    }
    if (finished) {
      return;
    }

    const uint64_t recent = operations - std::exchange(operations_before, operations);
    if (!settings.quiet) {
      fmt::print(stderr, "{}: {:3} s {:12} operations {:10} a second\n", settings.scenario_name,
                 second, operations, recent);
    }
    silent_seconds = waiting && recent == 0 ? silent_seconds + 1 : 0;
    if (silent_seconds == settings.target.timeout.count()) {
      throw std::runtime_error(
          fmt::format("the server has not answered for {} seconds", silent_seconds));
    }
  }
}

}  // namespace

Outcome run(const Settings& settings, Workload& workload) {
  std::deque<LoadThread> threads;
  for (size_t index = 0; index < settings.threads; ++index) {
    threads.emplace_back(index, settings, workload);
  }
  const Clock::time_point start = Clock::now();
  for (LoadThread& thread : threads) {
    thread.start(start);
  }
  watch(threads, settings, start);

  Outcome outcome{.tally = {}, .elapsed = Clock::now() - start};
  for (const LoadThread& thread : threads) {
    outcome.tally += thread.state().tally;
  }
  return outcome;
}

}  // namespace saekin::load
