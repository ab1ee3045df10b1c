#pragma once

#include <chrono>
#include <cstddef>
#include <unordered_set>

#include "protocol/buffer.h"
#include "server/dialects/context.h"
#include "server/dialects/session.h"
#include "server/network/buffer_budget.h"
#include "server/network/handshake_queue.h"
#include "server/network/journal_wait.h"

namespace saekin::server {

class Connection;
class Relay;

// A connection that is being closed gives its client this long to read the remaining replies.
inline constexpr std::chrono::seconds drain_time_max{5};

// What the connections of one thread share. The buffers are empty between turns.
struct Workspace {
  Context context;
  BufferBudget& budget;
  size_t idle_buffer_bytes_max;         // A larger buffer is freed after its turn.
  ReplyGate* gate = nullptr;            // This is null without a journal.
  JournalWait* journal_wait = nullptr;  // This is null without a journal.
  HandshakeQueue* handshakes = nullptr;
  LatencyRecorder* latency = nullptr;  // This is null without metrics.
  protocol::Buffer input{};
  protocol::Buffer output{};
  ParseSpace parse_space{};
  std::unordered_set<Connection*> connections{};
  std::unordered_set<Relay*> relays{};
};

}  // namespace saekin::server
