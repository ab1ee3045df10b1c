#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "bench/load/sender.h"
#include "bench/load/settings.h"
#include "bench/load/socket.h"
#include "protocol/buffer.h"

namespace saekin::load {

// Thrown where a client would have been killed.
struct Killed {};

// A binary connection that waits for each answer. It throws std::runtime_error if there is none.
class Conversation {
 public:
  explicit Conversation(const Settings& settings) : socket_(connect(io_, settings)) {}

  std::optional<std::string> get(std::string_view key);
  Status set(std::string_view key, std::string_view value);
  Status add(std::string_view key, std::string_view value);
  Status remove(std::string_view key);
  uint64_t increment(std::string_view key, uint64_t initial);
  // Empty if the server does not give it.
  std::string stat(std::string_view group, std::string_view name);
  // Sends them all at once, and returns how many were stored.
  size_t set_all(std::span<const std::string> keys, std::string_view value);

  // After this many more requests, the next is cut off half-way and throws Killed.
  void kill_after(size_t requests) { requests_left_ = requests; }

 private:
  Frame call();
  Frame call(const Frame& request);
  void send();
  Frame receive();

  asio::io_context io_{1};
  Socket socket_;
  Sender sender_{Dialect::binary};
  protocol::Buffer input_;
  size_t reply_bytes_ = 0;  // of the last reply, which is still in the input
  size_t requests_left_ = SIZE_MAX;
};

}  // namespace saekin::load
