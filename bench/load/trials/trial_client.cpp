#include "bench/load/trials/trial_client.h"

#include <unistd.h>

#include <stdexcept>

#include <fmt/format.h>

#include "protocol/big_endian.h"

namespace saekin::load {

std::optional<std::string> TrialClient::get(std::string_view key) {
  sender_.get(key);
  const Frame reply = call();
  return reply.status == Status::success ? std::optional<std::string>(reply.value) : std::nullopt;
}

Status TrialClient::set(std::string_view key, std::string_view value) {
  sender_.set(key, value);
  return call().status;
}

Status TrialClient::add(std::string_view key, std::string_view value) {
  sender_.add(key, value);
  return call().status;
}

Status TrialClient::remove(std::string_view key) {
  return call({.opcode = Opcode::remove, .key = key}).status;
}

uint64_t TrialClient::increment(std::string_view key, uint64_t initial) {
  sender_.increment(key, initial);
  const Frame reply = call();
  if (reply.status != Status::success || reply.value.size() != sizeof(uint64_t)) {
    throw std::runtime_error(
        fmt::format("incr {} got status {}", key, static_cast<int>(reply.status)));
  }
  return protocol::load_big_endian<uint64_t>(reply.value.data());
}

std::string TrialClient::stat(std::string_view group, std::string_view name) {
  std::string value;
  Frame reply = call({.opcode = Opcode::stat, .key = group});
  for (; !reply.key.empty(); reply = conversation_.receive()) {
    value = reply.key == name ? reply.value : value;
  }
  return value;
}

size_t TrialClient::set_all(std::span<const std::string> keys, std::string_view value) {
  for (const std::string& key : keys) {
    sender_.set(key, value);
  }
  send();
  size_t stored = 0;
  for (size_t count = 0; count < keys.size(); ++count) {
    stored += conversation_.receive().status == Status::success ? 1 : 0;
  }
  return stored;
}

Frame TrialClient::call() {
  send();
  return conversation_.receive();
}

Frame TrialClient::call(const Frame& request) {
  write_frame(sender_.output(), request);
  return call();
}

void TrialClient::send() {
  protocol::Buffer& output = sender_.output();
  const bool is_killed = requests_left_-- == 0;
  conversation_.connection().send(output.view().substr(0, output.size() / (is_killed ? 2 : 1)));
  output.clear();
  if (is_killed) {
    close(conversation_.connection().release());
    throw Killed();
  }
}

}  // namespace saekin::load
