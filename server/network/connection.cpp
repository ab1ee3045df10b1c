#include "server/network/connection.h"

#include <linux/sockios.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <chrono>
#include <new>
#include <thread>

#include <asio/dispatch.hpp>
#include <asio/post.hpp>
#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

// With output_bytes_per_turn, this bounds how long one client keeps the thread.
constexpr size_t input_bytes_per_turn = size_t{64} * 1024;
// The thread's output buffer is let go if a very large item has made it larger than this.
constexpr size_t idle_output_bytes_max = size_t{2} * 1024 * 1024;
// Each wait costs Asio a system call, a tenth of a small request. On a busy thread, a client's next
// request has usually arrived by the time its connection comes round again, so the connection
// guesses that it has and just reads. After a wrong guess, it waits this many times.
constexpr uint8_t waits_after_wrong_guess = 15;
constexpr std::chrono::seconds linger_time_max{2};

// Fails harmlessly on a Unix socket.
void enable_tcp_option(Socket& socket, int option) {
  const int on = 1;
  setsockopt(socket.native_handle(), IPPROTO_TCP, option, &on, sizeof on);
}

bool has_undelivered_output(Socket& socket) {
  int bytes = 0;
  return ioctl(socket.native_handle(), SIOCOUTQ, &bytes) == 0 && bytes > 0;
}

}  // namespace

Connection::Connection(Socket socket, Workspace& workspace)
    : socket_(std::move(socket)), workspace_(workspace), share_(workspace.budget) {
  workspace_.connections.insert(this);
}

Connection::~Connection() {
  workspace_.connections.erase(this);
  --workspace_.gauges.connections;
}

void Connection::start() {
  if (spdlog::should_log(spdlog::level::trace)) {
    spdlog::trace("{} connected", peer());
  }
  asio::error_code ignored;  // a dead socket is noticed by the first read
  socket_.non_blocking(true, ignored);
  socket_.set_option(Socket::keep_alive(true), ignored);
  enable_tcp_option(socket_, TCP_NODELAY);

  share_.on_revoke([executor = socket_.get_executor(), weak = weak_from_this()] {
    asio::dispatch(executor, [weak] {
      if (const auto connection = weak.lock()) {
        connection->close_as_stalled();
      }
    });
  });
  await_next_turn();
}

void Connection::stop() {
  bytes_left_to_read_ = unread_bytes();
  if (pause_ == Pause::needs_input && held_output_.empty()) {
    asio::error_code ignored;
    socket_.cancel(ignored);  // wakes receive(), which finds nothing more to wait for
  }
}

// Waiting for readiness, where Asio's reads would want a buffer first, is what lets an idle
// connection go without one.
void Connection::wait_then(Socket::wait_type event, Step step) {
  socket_.async_wait(event,
                     [self = shared_from_this(), step](asio::error_code) { self->run(step); });
}

// Goes behind every other connection that is ready.
void Connection::queue(Step step) {
  asio::post(socket_.get_executor(), [self = shared_from_this(), step] { self->run(step); });
}

void Connection::run(Step step) {
  if (!socket_.is_open()) {
    return;
  }
  if (workspace_.budget.is_overdrawn()) {
    std::this_thread::yield();
    queue(step);
    return;
  }
  try {
    (this->*step)();
  } catch (const std::bad_alloc&) {
    spdlog::error("closing {}: the system has no memory for its buffers", peer());
    close();
  }
  workspace_.input.clear();
  workspace_.output.clear();
}

void Connection::receive() {
  // An unfinished frame grows by what has arrived, never by the length that it claims.
  const bool continues_frame = !held_input_.empty();
  protocol::Buffer& input = continues_frame ? held_input_ : workspace_.input;
  const size_t wanted_bytes =
      continues_frame
          ? std::clamp<size_t>(unread_bytes(), 1, std::max(input_bytes_per_turn, input.size()))
          : input_bytes_per_turn;

  asio::error_code error;
  const size_t bytes =
      socket_.read_some(asio::buffer(input.prepare(wanted_bytes), wanted_bytes), error);
  if (error == asio::error::would_block) {
    waits_before_guess_ = waits_after_wrong_guess;
    await_next_turn();
    return;
  }
  if (error) {
    close();  // at the end of the stream too: all that came before it has been answered
    return;
  }
  input.commit(bytes);
  workspace_.counters.add(Counter::bytes_read, bytes);
  if (bytes_left_to_read_) {
    *bytes_left_to_read_ -= std::min(*bytes_left_to_read_, bytes);
  }
  serve(input);
}

void Connection::serve(protocol::Buffer& input) {
  protocol::Buffer& output = workspace_.output;
  const Progress progress =
      session_.serve(input.view(), workspace_.batch, workspace_.commands, output);
  pause_ = progress.pause;
  if (!progress.complaint.empty() && spdlog::should_log(spdlog::level::debug)) {
    spdlog::debug("closing {} after a bad request: {}", peer(), progress.complaint);
  }

  input.consume(pause_ == Pause::finished ? input.size() : progress.consumed_bytes);
  if (&input != &held_input_) {
    held_input_.append(input.view());
  }

  if (output.empty()) {
    acknowledge_now();
  } else if (!send(output)) {
    return;
  }
  if (!output.empty() || output.capacity() > idle_output_bytes_max) {
    held_output_ = std::move(output);
  }
  end_turn();
}

void Connection::send_held_output() {
  if (send(held_output_)) {
    end_turn();
  }
}

// Sends what the socket will take now. Returns false if the connection has closed.
bool Connection::send(protocol::Buffer& output) {
  asio::error_code error;
  const size_t bytes = socket_.write_some(asio::buffer(output.view()), error);
  if (error && error != asio::error::would_block) {
    close();
    return false;
  }
  output.consume(bytes);
  workspace_.counters.add(Counter::bytes_written, bytes);
  return true;
}

void Connection::end_turn() {
  held_input_.trim();
  held_output_.trim();
  share_.hold(held_input_.capacity() + held_output_.capacity());
  await_next_turn();
}

void Connection::await_next_turn() {
  if (!held_output_.empty()) {
    wait_then(Socket::wait_write, &Connection::send_held_output);
  } else if (pause_ == Pause::output_full) {
    queue(&Connection::serve_held_input);
  } else if (pause_ == Pause::finished || bytes_left_to_read_ == 0) {
    finish();
  } else if (waits_before_guess_ == 0) {
    queue(&Connection::receive);
  } else {
    --waits_before_guess_;
    wait_then(Socket::wait_read, &Connection::receive);
  }
}

// Input that meets a closed socket resets it, which destroys replies still on their way. So while
// there may be either, only our side is shut, and the client is given a moment to close its own.
void Connection::finish() {
  pause_ = Pause::finished;
  if (unread_bytes() == 0 && !has_undelivered_output(socket_)) {
    close();
    return;
  }
  asio::error_code ignored;
  socket_.shutdown(Socket::shutdown_send, ignored);
  linger_timer_ = std::make_unique<asio::steady_timer>(socket_.get_executor(), linger_time_max);
  linger_timer_->async_wait([self = shared_from_this()](asio::error_code) { self->close(); });
  discard_input();
}

void Connection::discard_input() {
  asio::error_code error;
  char* const scratch = workspace_.input.prepare(input_bytes_per_turn);
  socket_.read_some(asio::buffer(scratch, input_bytes_per_turn), error);
  if (error && error != asio::error::would_block) {
    close();
  } else {
    wait_then(Socket::wait_read, &Connection::discard_input);
  }
}

void Connection::close_as_stalled() {
  static std::once_flag warned;
  std::call_once(warned, [] {
    spdlog::warn("stalled clients have filled --buffer-limit; closing the longest stalled");
  });
  spdlog::debug("closing {}: it has been stalled longest", peer());
  workspace_.counters.add(Counter::stalled_connections_closed);
  close();
  malloc_trim(0);  // the heap would keep the freed pages, on top of those that replace them
}

void Connection::close() {
  if (socket_.is_open() && spdlog::should_log(spdlog::level::trace)) {
    spdlog::trace("{} closed", peer());
  }
  asio::error_code ignored;
  socket_.close(ignored);
  held_input_ = {};
  held_output_ = {};
  share_.hold(0);
  linger_timer_.reset();
}

// A client with Nagle's algorithm on sends no more until it has an acknowledgement. When there is
// no reply to carry one, as after a quiet miss, the kernel would sit on it for 40 ms.
void Connection::acknowledge_now() {
  enable_tcp_option(socket_, TCP_QUICKACK);
}

size_t Connection::unread_bytes() const {
  asio::error_code ignored;
  return socket_.available(ignored);
}

std::string Connection::peer() const {
  asio::error_code error;
  const Stream::endpoint endpoint = socket_.remote_endpoint(error);
  const std::string address = error ? "" : describe(endpoint);
  return address.empty() ? "a client" : address;
}

}  // namespace saekin::server
