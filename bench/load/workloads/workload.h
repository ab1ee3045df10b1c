#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bench/load/dataset.h"
#include "bench/load/sender.h"
#include "bench/load/tally.h"

namespace saekin::load {

// What a user waits for: one request, or a flow of several that each depend on the last.
struct Operation {
  uint64_t subject = 0;  // which key or user
  int step = 0;
};

enum class Next : uint8_t { request_sent, done };

// What a workload acts through. All of it belongs to the calling thread.
struct Actor {
  Sender& sender;
  Random& random;
  Tally& tally;

  void note_unexpected(const Frame& reply) const {
    tally.note_wrong("opcode " + std::to_string(static_cast<int>(reply.opcode)) + " got status " +
                     std::to_string(static_cast<int>(reply.status)));
  }

  // Whether a write succeeded. If not, counts it as refused or as wrong.
  bool check_written(const Frame& reply) const {
    if (reply.status == Status::too_large || reply.status == Status::out_of_memory) {
      ++tally.refused;
    } else if (reply.status != Status::success) {
      note_unexpected(reply);
    }
    return reply.status == Status::success;
  }

  // The same for an increment, whose reply must also hold a number.
  bool check_counted(const Frame& reply) const {
    if (reply.status == Status::success && reply.value.size() != sizeof(uint64_t)) {
      tally.note_wrong("an increment's reply holds no number");
      return false;
    }
    return check_written(reply);
  }

  // Whether a get found anything. Counts the hit or miss.
  bool check_found(const Frame& reply) const {
    if (reply.status == Status::success) {
      ++tally.hits;
    } else if (reply.status == Status::not_found) {
      ++tally.misses;
    } else {
      note_unexpected(reply);
    }
    return reply.status == Status::success;
  }

  void check_value(const Frame& reply, std::string_view expected) const {
    if (reply.value != expected) {
      tally.note_wrong("a get returned " + std::to_string(reply.value.size()) +
                       " bytes that are not the " + std::to_string(expected.size()) +
                       " stored under its key");
    }
  }
};

// Decides what to send and judges what comes back. All threads share one.
class Workload {
 public:
  Workload() = default;
  virtual ~Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  // Sends an operation's first request, or is done if there are no more operations.
  virtual Next start(Operation& operation, const Actor& actor) = 0;
  // Checks the reply to the operation's latest request, and sends the next if there is one.
  virtual Next resume(Operation& operation, const Frame& reply, const Actor& actor) = 0;
};

}  // namespace saekin::load
