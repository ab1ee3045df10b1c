#include "bench/load/trials/conversation.h"

#include <chrono>
#include <stdexcept>

#include <asio/write.hpp>
#include <fmt/format.h>

#include "bench/load/reply_reader.h"
#include "protocol/big_endian.h"

namespace saekin::load {

std::optional<std::string> Conversation::get(std::string_view key) {
  sender_.get(key);
  const Frame reply = call();
  return reply.status == Status::success ? std::optional<std::string>(reply.value) : std::nullopt;
}

Status Conversation::set(std::string_view key, std::string_view value) {
  sender_.set(key, value);
  return call().status;
}

Status Conversation::add(std::string_view key, std::string_view value) {
  sender_.add(key, value);
  return call().status;
}

Status Conversation::remove(std::string_view key) {
  return call({.opcode = Opcode::remove, .key = key}).status;
}

uint64_t Conversation::increment(std::string_view key, uint64_t initial) {
  sender_.increment(key, initial);
  const Frame reply = call();
  if (reply.status != Status::success || reply.value.size() != sizeof(uint64_t)) {
    throw std::runtime_error(
        fmt::format("incr {} got status {}", key, static_cast<int>(reply.status)));
  }
  return protocol::load_big_endian<uint64_t>(reply.value.data());
}

std::string Conversation::stat(std::string_view group, std::string_view name) {
  std::string value;
  Frame reply = call({.opcode = Opcode::stat, .key = group});
  for (; !reply.key.empty(); reply = receive()) {
    value = reply.key == name ? reply.value : value;
  }
  return value;
}

size_t Conversation::set_all(std::span<const std::string> keys, std::string_view value) {
  for (const std::string& key : keys) {
    sender_.set(key, value);
  }
  send();
  size_t stored = 0;
  for (size_t count = 0; count < keys.size(); ++count) {
    stored += receive().status == Status::success ? 1 : 0;
  }
  return stored;
}

Frame Conversation::call() {
  send();
  return receive();
}

Frame Conversation::call(const Frame& request) {
  write_frame(sender_.output(), request);
  return call();
}

void Conversation::send() {
  protocol::Buffer& output = sender_.output();
  const bool is_killed = requests_left_-- == 0;
  asio::error_code error;
  asio::write(socket_, asio::buffer(output.view(), output.size() / (is_killed ? 2 : 1)), error);
  output.consume(output.size());
  if (error) {
    lose_connection(error);
  }
  if (is_killed) {
    socket_.close();
    throw Killed();
  }
}

Frame Conversation::receive() {
  constexpr size_t chunk_bytes = size_t{64} * 1024;
  input_.consume(reply_bytes_);
  for (;;) {
    const Reply reply = read_any_frame(input_.view());
    if (reply.bytes != 0) {
      reply_bytes_ = reply.bytes;
      return reply.frame;
    }
    socket_.async_read_some(asio::buffer(input_.prepare(chunk_bytes), chunk_bytes),
                            [this](asio::error_code error, size_t bytes) {
                              if (error) {
                                lose_connection(error);
                              }
                              input_.commit(bytes);
                            });
    io_.restart();
    if (io_.run_for(std::chrono::seconds(silent_seconds_max)) == 0) {
      throw std::runtime_error(
          fmt::format("the server has not answered for {} seconds", silent_seconds_max));
    }
  }
}

}  // namespace saekin::load
