#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include <asio/steady_timer.hpp>

#include "protocol/buffer.h"
#include "server/dialects/session.h"
#include "server/network/buffer_budget.h"
#include "server/network/transport.h"
#include "server/network/workspace.h"

namespace saekin::server {

// One client, served in turns on one thread. A turn is one read, the requests that it completes,
// and one write of their replies. While replies are unsent, or held for the journal, nothing more
// is read or run.
//
// The handler of its pending wait owns a connection, so it is destroyed when it waits for nothing.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // The connections gauge must already count this connection. The destructor decrements it.
  Connection(Transport transport, const ListenerInfo& listener_info, Workspace& workspace);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // `input` has already been read from the client.
  void start(std::string_view input = {});
  // Answers the requests that have already arrived, then closes.
  void stop();
  // Closes the connection if it has been idle, or in its handshake, for too long.
  void check_timeouts();
  // Closes the connection at once. Replies are sent first if the gate admits them.
  void dismiss();
  const ListenerInfo& listener_info() const { return session_.listener_info(); }

 private:
  using Step = void (Connection::*)();

  void wait_then(IoStatus status, Step step);
  void queue(Step step);
  void run(Step step);

  void receive();
  void read_and_serve();
  IoStatus read(protocol::Buffer& input, size_t wanted_bytes);
  size_t bytes_wanted_after(const protocol::Buffer& unfinished) const;
  bool read_rest_of_long_request(protocol::Buffer& input, const Progress& progress);
  void handle_failed_read(IoStatus status);
  void serve_held_input() { serve(held_input_); }
  void serve(protocol::Buffer& input);
  bool may_run_turn_in_cluster(protocol::Buffer& input);
  Progress run_requests(std::string_view input);
  void await_journal();
  void send_held_output();
  [[nodiscard]] bool send(protocol::Buffer& output);
  void end_turn();
  void await_next_turn();

  void finish();
  void discard_input();
  void close_as_stalled();
  void close();

  void count(Counter counter, uint64_t amount = 1) {
    workspace_.context.counters.add(counter, amount);
  }

  Transport transport_;
  Workspace& workspace_;
  Session session_;
  Pause pause_ = Pause::needs_input;
  Access access_ = Access::full;
  bool is_gated_ = workspace_.gate != nullptr;  // On a follower, no reply waits for the journal.
  uint8_t waits_before_guess_ = 1;
  storage::UnixTime active_at_;  // The last turn ended then. A TLS handshake is not a turn.
  std::optional<std::chrono::steady_clock::time_point> turn_began_at_;
  protocol::Buffer held_input_;
  protocol::Buffer held_output_;
  std::optional<ReplyGate::Ticket> ticket_;  // This is set while the replies wait for the journal.
  BufferBudget::Share share_;
  std::optional<size_t> bytes_left_to_read_;  // This is set when the server stops.
  std::unique_ptr<asio::steady_timer> linger_timer_;
};

}  // namespace saekin::server
