#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include <asio/io_context.hpp>

#include "server/dialects/context.h"
#include "server/network/accepted_socket.h"
#include "server/network/background_work.h"
#include "server/network/buffer_budget.h"
#include "server/network/connection.h"

namespace saekin::server {

// A thread with its own event loop, and the connections that stay on it. Its public members may be
// called from any other thread.
class Worker {
 public:
  // Starts the thread. `gate` is null without a journal.
  Worker(const Services& services, storage::Store& store, ReplyGate* gate, BufferBudget& budget);
  // Stops, and waits for the thread.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void assign(const AcceptedSocket& accepted);
  // Call this each second. It closes the connections that have timed out, and frees expired items
  // in short steps between the connections' turns.
  void tick();
  // Does any work that a change of the rules needs, in short steps between the turns.
  void work_on_rules();
  void stop();

  // The rest are for a cluster's node.

  // Serves a client that another node relays. The connections gauge must already count it.
  void adopt(Transport transport);
  enum class Dismissal : uint8_t { relays, relays_and_replica_readers, connections };
  void dismiss(Dismissal whom);
  // Returns when the thread has done all that it was asked before.
  void await_turn();
  // Returns for how long the thread has left a tick unanswered.
  replication::Time silence() const;

 private:
  void run();
  void serve(const AcceptedSocket& accepted);
  void check_timeouts();

  Workspace workspace_;
  bool stopping_ = false;
  std::atomic<replication::Time> unanswered_tick_at_{};  // This is 0 unless a tick is waiting.
  // Its handlers own the connections, so it must be destroyed before workspace_.
  asio::io_context io_{1};
  HandshakeQueue handshakes_{io_};
  BackgroundWork background_work_;
  std::optional<JournalWait> journal_wait_;
  std::thread thread_;
};

}  // namespace saekin::server
