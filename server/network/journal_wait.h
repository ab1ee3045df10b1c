#pragma once

#include <utility>

#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

#include "server/durability/reply_gate.h"

namespace saekin::server {

// Lets the connections of one thread wait for the ReplyGate without blocking the event loop.
class JournalWait {
 public:
  JournalWait(asio::io_context& io, ReplyGate& gate)
      : gate_(gate), endless_timer_(io, asio::steady_timer::time_point::max()) {
    gate.subscribe(this, [this, &io] { asio::post(io, [this] { endless_timer_.cancel(); }); });
  }
  ~JournalWait() { gate_.unsubscribe(this); }
  JournalWait(const JournalWait&) = delete;
  JournalWait& operator=(const JournalWait&) = delete;

  // Calls `handler` the next time that the gate may admit more tickets.
  void then(auto handler) { endless_timer_.async_wait(std::move(handler)); }
  void wake_all() { endless_timer_.cancel(); }

  // Has a leader send its journal to the followers. That happens after the turns of all the
  // connections that are ready, so that one message carries them all.
  void replicate_soon() {
    if (!std::exchange(will_replicate_, true)) {
      asio::post(endless_timer_.get_executor(), [this] {
        will_replicate_ = false;
        gate_.cluster()->notify();
      });
    }
  }

 private:
  ReplyGate& gate_;
  asio::steady_timer endless_timer_;
  bool will_replicate_ = false;
};

}  // namespace saekin::server
