#include "server/network/connection.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <new>
#include <thread>

#include <asio/dispatch.hpp>
#include <asio/post.hpp>
#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

// Each wait costs Asio a system call, a tenth of a small request. On a busy thread, a client's next
// request has usually arrived by the time its connection comes round again, so the connection
// guesses that it has and just reads. After a wrong guess, it waits this many times.
constexpr uint8_t waits_after_wrong_guess = 15;

// Returns nothing if a cluster's node must not serve the client itself.
std::optional<Access> access_in_cluster(const ListenerInfo& listener, bool is_leading) {
  if (listener.is_replica_port) {
    return Access::read_only;
  }
  if (is_leading) {
    return listener.is_relayed ? Access::relayed : Access::full;
  }
  return listener.follows_map ? std::optional(Access::map_only) : std::nullopt;
}

}  // namespace

Connection::Connection(Transport transport, const ListenerInfo& listener_info, Workspace& workspace)
    : transport_(std::move(transport)),
      workspace_(workspace),
      session_(listener_info),
      active_at_(workspace.context.executor.now()),
      share_(workspace.budget) {
  workspace_.connections.insert(this);
}

Connection::~Connection() {
  workspace_.connections.erase(this);
  --workspace_.context.statistics.gauges().connections;
}

void Connection::start(std::string_view input) {
  if (spdlog::should_log(spdlog::level::trace)) {
    spdlog::trace("{} connected", transport_.peer());
  }
  share_.on_revoke([executor = transport_.socket().get_executor(), weak = weak_from_this()] {
    asio::dispatch(executor, [weak] {
      if (const auto connection = weak.lock()) {
        connection->close_as_stalled();
      }
    });
  });
  if (!input.empty()) {
    held_input_.append(input);
    return queue(&Connection::serve_held_input);
  }
  await_next_turn();
}

void Connection::stop() {
  bytes_left_to_read_ = transport_.unread_bytes_max();
  if (pause_ == Pause::needs_input && held_output_.empty()) {
    asio::error_code ignored;
    transport_.socket().cancel(ignored);  // This wakes receive(), which then finishes.
  }
}

void Connection::check_timeouts() {
  const Options& options = workspace_.context.options;
  const uint32_t quiet_seconds = workspace_.context.executor.now() - active_at_;
  const TlsStream* const tls = transport_.tls();
  if (tls != nullptr && !tls->is_established() &&
      quiet_seconds > options.tls.handshake_seconds_max) {
    spdlog::debug("closing {}: its TLS handshake has taken too long", transport_.peer());
    count(Counter::ssl_handshake_errors);
    close();
  } else if (options.idle_seconds_max != 0 && quiet_seconds > options.idle_seconds_max &&
             transport_.socket().is_open()) {
    spdlog::debug("closing {}: it has been idle too long", transport_.peer());
    count(Counter::idle_kicks);
    close();
  }
}

void Connection::dismiss() {
  const bool may_reply = !ticket_ || workspace_.gate->admits(*ticket_);
  if (transport_.socket().is_open() && (!may_reply || held_output_.empty() || send(held_output_))) {
    close();
  }
}

// This waits for readiness and not for data, because Asio's reads need a buffer in advance. An idle
// connection therefore holds no buffer.
void Connection::wait_then(IoStatus status, Step step) {
  transport_.await(status,
                   [self = shared_from_this(), step](asio::error_code) { self->run(step); });
}

// Runs the step after every other connection that is ready has had its turn.
void Connection::queue(Step step) {
  asio::post(transport_.socket().get_executor(),
             [self = shared_from_this(), step] { self->run(step); });
}

void Connection::run(Step step) {
  if (!transport_.socket().is_open()) {
    return;
  }
  if (workspace_.budget.is_exceeded()) {  // Other threads must close some connections first.
    std::this_thread::yield();
    queue(step);
    return;
  }
  try {
    (this->*step)();
  } catch (const std::bad_alloc&) {
    spdlog::error("closing {}: the system has no memory for its buffers", transport_.peer());
    close();
  }
  workspace_.context.value_gap.abandon();
  for (protocol::Buffer* const buffer : {&workspace_.input, &workspace_.output}) {
    buffer->clear();
    if (buffer->capacity() > workspace_.idle_buffer_bytes_max) {
      *buffer = {};
    }
  }
}

void Connection::receive() {
  if (const TlsStream* const tls = transport_.tls(); tls != nullptr && !tls->is_established()) {
    workspace_.handshakes->push(
        [self = shared_from_this()] { self->run(&Connection::read_and_serve); });
  } else {
    read_and_serve();
  }
}

void Connection::read_and_serve() {
  const bool continues_frame = !held_input_.empty();
  protocol::Buffer& input = continues_frame ? held_input_ : workspace_.input;
  const IoStatus status =
      read(input, continues_frame ? bytes_wanted_after(input) : input_bytes_per_turn);
  status == IoStatus::ok ? serve(input) : handle_failed_read(status);
}

IoStatus Connection::read(protocol::Buffer& input, size_t wanted_bytes) {
  const auto [bytes, status] = transport_.read({input.prepare(wanted_bytes), wanted_bytes});
  if (status == IoStatus::ok) {
    input.commit(bytes);
    count(Counter::bytes_read, bytes);
    if (bytes_left_to_read_) {
      *bytes_left_to_read_ -= std::min(*bytes_left_to_read_, bytes);
    }
  }
  return status;
}

// An unfinished frame grows by what has arrived, never by the length that it claims.
size_t Connection::bytes_wanted_after(const protocol::Buffer& unfinished) const {
  return std::clamp<size_t>(transport_.unread_bytes_max(), 1,
                            std::max(input_bytes_per_turn, unfinished.size()));
}

// If one unfinished request has filled the thread's buffer, this reads on in the same turn. That
// saves moving the request to a new buffer, whose page faults would double its cost.
bool Connection::read_rest_of_long_request(protocol::Buffer& input, const Progress& progress) {
  const bool is_long = progress.consumed_bytes == 0 && progress.pause == Pause::needs_input &&
                       input.size() >= input_bytes_per_turn;
  return is_long && &input != &held_input_ && input.size() < workspace_.idle_buffer_bytes_max &&
         transport_.unread_bytes_max() != 0 &&
         read(input, bytes_wanted_after(input)) == IoStatus::ok;
}

void Connection::handle_failed_read(IoStatus status) {
  const TlsStream* const tls = transport_.tls();
  if (status == IoStatus::closed) {
    if (tls != nullptr && !tls->failure().empty()) {
      spdlog::debug("closing {} after a TLS error: {}", transport_.peer(), tls->failure());
      count(Counter::ssl_handshake_errors, tls->is_established() ? 0 : 1);
    }
    close();  // Every request before the end of the stream has been answered.
  } else if (bytes_left_to_read_) {
    finish();
  } else {
    waits_before_guess_ = waits_after_wrong_guess;
    wait_then(status, &Connection::receive);
  }
}

void Connection::serve(protocol::Buffer& input) {
  if (workspace_.context.cluster != nullptr && !may_run_turn_in_cluster(input)) {
    return;
  }
  if (workspace_.latency != nullptr) {
    turn_began_at_ = std::chrono::steady_clock::now();
  }
  protocol::Buffer& output = workspace_.output;
  ValueGap& gap = workspace_.context.value_gap;
  gap.allow(transport_.tls() == nullptr);
  Progress progress = run_requests(input.view());
  while (read_rest_of_long_request(input, progress)) {
    progress = run_requests(input.view());
  }
  if (ticket_ && gap.is_open()) {
    gap.fill(output);
  }
  if (access_ == Access::read_only && !is_gated_ &&
      !workspace_.context.cluster->is_ready_follower()) {
    return close();  // The node may have applied changes that are not committed.
  }
  pause_ = progress.pause;
  if (!progress.complaint.empty() && spdlog::should_log(spdlog::level::debug)) {
    spdlog::debug("closing {} after a bad request: {}", transport_.peer(), progress.complaint);
  }

  input.consume(pause_ == Pause::finished ? input.size() : progress.consumed_bytes);
  if (&input != &held_input_) {
    held_input_.append(input.view());
  }

  if (output.empty()) {
    transport_.acknowledge_now();
  } else if (!ticket_ && !send(output)) {
    return;
  }
  if (!output.empty()) {
    held_output_ = std::move(output);
  }
  end_turn();
}

// Sets the turn's access. If the turn may not run, it closes the connection or makes it wait.
bool Connection::may_run_turn_in_cluster(protocol::Buffer& input) {
  is_gated_ = workspace_.gate->cluster()->is_open();
  const std::optional<Access> access = access_in_cluster(listener_info(), is_gated_);
  if (!access) {
    close();
    return false;
  }
  access_ = *access;
  if (access_ == Access::read_only || access_ == Access::map_only) {
    return true;
  }
  ticket_ = workspace_.gate->ticket_to_start_turn();
  if (!ticket_) {
    return true;
  }
  if (&input != &held_input_) {
    held_input_.append(input.view());
  }
  pause_ = Pause::turn_over;
  end_turn();
  return false;
}

// Keeps a ticket if the replies may not be sent yet.
Progress Connection::run_requests(std::string_view input) {
  Context& context = workspace_.context;
  const Progress progress =
      session_.serve(input, workspace_.parse_space, context, workspace_.output, access_);
  if (!is_gated_) {
    return progress;
  }
  const ReplyGate::Ticket ticket = workspace_.gate->end_turn(context.executor.dependencies());
  if (!workspace_.gate->admits(ticket)) {
    ticket_ = ticket;
    if (context.cluster != nullptr) {
      workspace_.journal_wait->replicate_soon();
    }
  }
  return progress;
}

void Connection::await_journal() {
  if (!workspace_.gate->admits(*ticket_)) {
    workspace_.journal_wait->then(
        [self = shared_from_this()](asio::error_code) { self->run(&Connection::await_journal); });
    return;
  }
  ticket_.reset();
  if (held_output_.empty() || send(held_output_)) {
    end_turn();
  }
}

void Connection::send_held_output() {
  if (send(held_output_)) {
    end_turn();
  }
}

// Sends as much as the socket accepts now. Returns false if the connection has closed.
bool Connection::send(protocol::Buffer& output) {
  Transfer written{};
  if (ValueGap& gap = workspace_.context.value_gap; gap.is_open()) {
    gap.send(output, [&](std::span<const std::string_view> parts) {
      written = transport_.write(parts);
      return written.bytes;
    });
  } else {
    written = transport_.write(output.view());
    output.consume(written.bytes);
  }
  if (written.status == IoStatus::closed) {
    close();
    return false;
  }
  count(Counter::bytes_written, written.bytes);
  return true;
}

void Connection::end_turn() {
  if (turn_began_at_ && !ticket_) {
    workspace_.latency->record(std::chrono::steady_clock::now() - *turn_began_at_);
    turn_began_at_.reset();
  }
  active_at_ = workspace_.context.executor.now();
  held_input_.trim();
  held_output_.trim();
  share_.hold(held_input_.capacity() + held_output_.capacity());
  await_next_turn();
}

void Connection::await_next_turn() {
  const TlsStream* const tls = transport_.tls();
  if (ticket_) {
    await_journal();
  } else if (!held_output_.empty()) {
    wait_then(IoStatus::want_write, &Connection::send_held_output);
  } else if (pause_ == Pause::turn_over) {
    count(Counter::conn_yields);
    queue(&Connection::serve_held_input);
  } else if (pause_ == Pause::finished || (bytes_left_to_read_ && *bytes_left_to_read_ == 0)) {
    finish();
  } else if (waits_before_guess_ == 0 || bytes_left_to_read_ ||
             (tls != nullptr && tls->holds_input())) {
    queue(&Connection::receive);
  } else {
    --waits_before_guess_;
    wait_then(IoStatus::want_read, &Connection::receive);
  }
}

// If input arrives at a closed socket, the kernel resets the connection and drops unsent replies.
// So if there is unread input or undelivered output, this only ends our output, and gives the
// client time to close its side.
void Connection::finish() {
  pause_ = Pause::finished;
  if (transport_.unread_bytes_max() == 0 && !transport_.has_undelivered_output()) {
    close();
    return;
  }
  transport_.end_output();
  linger_timer_ =
      std::make_unique<asio::steady_timer>(transport_.socket().get_executor(), drain_time_max);
  linger_timer_->async_wait([self = shared_from_this()](asio::error_code) { self->close(); });
  discard_input();
}

void Connection::discard_input() {
  char* const scratch = workspace_.input.prepare(input_bytes_per_turn);
  if (transport_.read({scratch, input_bytes_per_turn}).status == IoStatus::closed) {
    close();
  } else {
    wait_then(IoStatus::want_read, &Connection::discard_input);
  }
}

void Connection::close_as_stalled() {
  static std::once_flag warned;
  std::call_once(warned, [] {
    spdlog::warn(
        "unfinished requests and unsent replies have filled --buffer-limit: closing the "
        "connections that have waited longest. Raise it if many clients move large values at once");
  });
  spdlog::debug("closing {}: it has been stalled longest", transport_.peer());
  count(Counter::stalled_connections_closed);
  close();
  malloc_trim(0);  // Otherwise the heap would keep the freed pages resident.
}

void Connection::close() {
  if (transport_.socket().is_open() && spdlog::should_log(spdlog::level::trace)) {
    spdlog::trace("{} closed", transport_.peer());
  }
  transport_.close();
  held_input_ = {};
  held_output_ = {};
  share_.hold(0);
  linger_timer_.reset();
}

}  // namespace saekin::server
