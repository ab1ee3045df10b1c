#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "bench/load/sender.h"
#include "bench/load/settings.h"
#include "bench/load/socket.h"
#include "client/binary_conversation.h"

namespace saekin::load {

// This exception simulates a client process that is killed.
struct Killed {};

// A client that can simulate its own death. Its methods wait for the reply, and throw
// std::runtime_error if none arrives.
class TrialClient {
 public:
  explicit TrialClient(const Settings& settings) : conversation_(settings.target) {
    prepare_for_requests(conversation_, settings);
  }

  std::optional<std::string> get(std::string_view key);
  Status set(std::string_view key, std::string_view value);
  Status add(std::string_view key, std::string_view value);
  Status remove(std::string_view key);
  uint64_t increment(std::string_view key, uint64_t initial);
  // Returns an empty string if the server does not report the statistic.
  std::string stat(std::string_view group, std::string_view name);
  // Sets all the keys in one pipelined batch, and returns how many were stored.
  size_t set_all(std::span<const std::string> keys, std::string_view value);

  // After `requests` more requests, the client sends only half of the next request, closes the
  // connection and throws Killed.
  void kill_after(size_t requests) { requests_left_ = requests; }

 private:
  Frame call();
  Frame call(const Frame& request);
  void send();

  client::BinaryConversation conversation_;
  Sender sender_{Dialect::binary};
  size_t requests_left_ = SIZE_MAX;
};

}  // namespace saekin::load
