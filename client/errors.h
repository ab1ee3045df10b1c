#pragma once

#include <atomic>
#include <csignal>
#include <stdexcept>
#include <string_view>

namespace saekin::client {

// The server cannot be reached, rejects the login, or breaks the protocol. The connection cannot be
// used again.
struct ConnectionError : std::runtime_error {
  using runtime_error::runtime_error;
};

// A signal has asked the program to stop what it is doing.
struct Interrupted : std::runtime_error {
  Interrupted() : runtime_error("interrupted") {}
};

// A signal handler may store its signal's number here. Every wait then throws Interrupted.
inline std::atomic<int> stop_signal{0};

inline void throw_if_interrupted() {
  if (stop_signal.load(std::memory_order_relaxed) != 0) {
    throw Interrupted();
  }
}

// Lets the program go on after SIGINT. Returns false if that signal has not arrived.
inline bool forget_ctrl_c() {
  int expected = SIGINT;
  return stop_signal.compare_exchange_strong(expected, 0);
}

// Throws the ConnectionError that explains why `input` is not the reply that was expected.
[[noreturn]] inline void reject_reply(std::string_view input) {
  if (input.starts_with("ERROR Too many")) {
    throw ConnectionError("the server has too many open connections");
  }
  if (input.starts_with("CLIENT_ERROR auth") || input.starts_with("CLIENT_ERROR unauth")) {
    throw ConnectionError("the server wants a login");
  }
  throw ConnectionError("the server's reply is not in the protocol expected");
}

}  // namespace saekin::client
