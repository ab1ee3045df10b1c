#include "bench/load/client.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <asio/post.hpp>

namespace saekin::load {
namespace {

constexpr size_t read_bytes = size_t{64} * 1024;

}  // namespace

Client::Client(Link link, Dialect dialect, Workload& workload, ThreadState& state)
    : socket_(std::move(link.socket)),
      timer_(socket_.get_executor()),
      workload_(workload),
      state_(state),
      sender_(dialect, link.key_prefix),
      reader_(dialect),
      context_{sender_, state.random, state.tally} {
  socket_.non_blocking(true);
}

void Client::start(const Schedule& schedule) {
  schedule_ = schedule;
  advance(Clock::now());
}

void Client::advance(Clock::time_point now) {
  start_operations(now);
  send();
  receive();

  state_.operations_finished.store(state_.tally.latency.count(), std::memory_order_relaxed);
  state_.requests_unanswered +=
      static_cast<int64_t>(in_flight_.size()) - static_cast<int64_t>(reported_in_flight_);
  reported_in_flight_ = in_flight_.size();
}

void Client::start_operations(Clock::time_point now) {
  while (started_ < schedule_.operations && in_flight_.size() < schedule_.depth) {
    const Clock::time_point due = schedule_.interval ? next_due() : now;
    if (std::max(now, due) >= schedule_.deadline) {
      stop_starting();
      return;
    }
    if (due > now) {
      if (!std::exchange(awaiting_timer_, true)) {
        timer_.expires_at(due);
        timer_.async_wait([this](asio::error_code) {
          awaiting_timer_ = false;
          advance(Clock::now());
        });
      }
      return;
    }
    Operation operation;
    if (interrupted || workload_.start(operation, context_) == Next::done) {
      schedule_.operations = started_;
      return;
    }
    ++started_;
    await_reply(operation, due);
  }
}

Clock::time_point Client::next_due() const {
  const auto offset = schedule_.interval.value_or(Clock::duration()) * started_;
  return schedule_.first_due + std::chrono::duration_cast<Clock::duration>(offset);
}

void Client::stop_starting() {
  if (schedule_.interval && next_due() < schedule_.deadline) {
    const double overdue = std::ceil((schedule_.deadline - next_due()) / *schedule_.interval);
    state_.tally.unsent +=
        std::min(static_cast<uint64_t>(overdue), schedule_.operations - started_);
  }
  schedule_.operations = started_;
}

void Client::await_reply(const Operation& operation, Clock::time_point started) {
  ++state_.tally.requests;
  in_flight_.push_back({operation, started, sender_.last_opcode(), sender_.last_opaque()});
}

void Client::send() {
  protocol::Buffer& output = sender_.output();
  if (output.empty() || awaiting_send_) {
    return;
  }
  asio::error_code error;
  output.consume(socket_.write_some(asio::buffer(output.view()), error));
  if (error && error != asio::error::would_block) {
    lose_connection(error);
  }
  if (!output.empty()) {
    awaiting_send_ = true;
    socket_.async_wait(Socket::wait_write, [this](asio::error_code) {
      awaiting_send_ = false;
      send();
    });
  }
}

void Client::receive() {
  if (in_flight_.empty() || std::exchange(awaiting_receive_, true)) {
    return;
  }
  // Asio attempts a read immediately. Posting the read lets the other connections run first, so the
  // reply has time to arrive. This saves a system call that would find no data.
  asio::post(socket_.get_executor(), [this] { read(); });
}

void Client::read() {
  const auto room = asio::buffer(input_.prepare(read_bytes), read_bytes);
  socket_.async_read_some(room, [this](asio::error_code error, size_t bytes) {
    if (error) {
      lose_connection(error);
    }
    awaiting_receive_ = false;
    input_.commit(bytes);
    const Clock::time_point now = Clock::now();
    take_replies(now);
    advance(now);
  });
}

void Client::take_replies(Clock::time_point now) {
  while (!input_.empty()) {
    if (in_flight_.empty()) {
      throw std::runtime_error("the server has sent more replies than it was sent requests");
    }
    const InFlight& oldest = in_flight_.front();
    const Reply reply = reader_.read(input_.view(), oldest.opcode, oldest.opaque);
    if (reply.bytes == 0) {
      return;
    }
    take_reply(reply.frame, now);
    input_.consume(reply.bytes);
  }
}

void Client::take_reply(const Frame& reply, Clock::time_point now) {
  InFlight answered = in_flight_.front();
  in_flight_.pop_front();
  if (workload_.resume(answered.operation, reply, context_) == Next::request_sent) {
    await_reply(answered.operation, answered.started);
  } else {
    state_.tally.latency.record(now - answered.started);
  }
}

}  // namespace saekin::load
