#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include <asio/steady_timer.hpp>

#include "bench/load/reply_reader.h"
#include "bench/load/sender.h"
#include "bench/load/socket.h"
#include "bench/load/workloads/workload.h"
#include "protocol/buffer.h"

namespace saekin::load {

using Clock = std::chrono::steady_clock;

// The state that all clients on one thread share.
struct ThreadState {
  Random random;
  Tally tally{};
  // The thread that reports progress reads these two counters.
  std::atomic<uint64_t> operations_finished{0};
  std::atomic<int64_t> requests_unanswered{0};
};

// Controls when one client may start operations.
struct Schedule {
  size_t depth = 1;
  uint64_t operations = UINT64_MAX;
  Clock::time_point first_due{};
  Clock::time_point deadline = Clock::time_point::max();
  // The time between operations, if the rate is fixed. Latency is then measured from when an
  // operation was due, even if it was sent late. Otherwise a stalled server could hide the stall by
  // delaying the client (coordinated omission).
  std::optional<std::chrono::duration<double>> interval{};
};

// Runs the operations of one connection, and stops when the schedule ends. Its handlers throw
// std::runtime_error if the connection is lost or a reply cannot be parsed or matched to a request.
class Client {
 public:
  Client(Link link, Dialect dialect, Workload& workload, ThreadState& state);

  void start(const Schedule& schedule);

 private:
  struct InFlight {
    Operation operation;
    Clock::time_point started;
    Opcode opcode;
    uint32_t opaque;
  };

  void advance(Clock::time_point now);
  void start_operations(Clock::time_point now);
  Clock::time_point next_due() const;
  void stop_starting();
  void await_reply(const Operation& operation, Clock::time_point started);
  void send();
  void receive();
  void read();
  void take_replies(Clock::time_point now);
  void take_reply(const Frame& reply, Clock::time_point now);

  Socket socket_;
  asio::steady_timer timer_;
  Workload& workload_;
  ThreadState& state_;
  Sender sender_;
  ReplyReader reader_;
  const Context context_;
  protocol::Buffer input_;
  std::deque<InFlight> in_flight_;
  Schedule schedule_;
  uint64_t started_ = 0;
  size_t reported_in_flight_ = 0;
  bool awaiting_timer_ = false;
  bool awaiting_send_ = false;
  bool awaiting_receive_ = false;
};

}  // namespace saekin::load
