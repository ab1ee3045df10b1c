#include "server/network/listener.h"

#include <unistd.h>

#include <chrono>
#include <string_view>

#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

constexpr std::chrono::milliseconds pause_after_failure{20};
constexpr std::chrono::minutes time_between_warnings{1};

}  // namespace

Listener::Listener(ListeningSocket socket, Admission admission)
    : acceptor_(std::move(socket.acceptor)),
      endpoint_(acceptor_.local_endpoint()),
      uses_tls_(socket.uses_tls),
      admission_(std::move(admission)),
      pause_timer_(acceptor_.get_executor()) {
  accept();
}

Listener::~Listener() {
  if (endpoint_.protocol().family() == AF_UNIX) {
    unlink(address().c_str());
  }
}

void Listener::set_listening(bool listens) {
  if (listens == acceptor_.is_open()) {
    return;
  }
  try {
    if (listens) {
      acceptor_ = listen_on(acceptor_.get_executor().context(),
                            asio::ip::tcp::endpoint(host().value(), port()), admission_.backlog);
      accept();
    } else {
      acceptor_.close();
    }
  } catch (const std::runtime_error& error) {
    spdlog::error("{}", error.what());
  }
}

void Listener::accept() {
  acceptor_.async_accept([this](asio::error_code error, Socket socket) {
    if (error == asio::error::operation_aborted || !acceptor_.is_open()) {
      return;
    }
    if (error) {
      pause(error);
      return;
    }
    admit(std::move(socket));
    accept();
  });
}

void Listener::admit(Socket socket) {
  if (admission_.gauges.connections >= admission_.connections_max) {
    admission_.counters.add(Counter::rejected_connections);
    spdlog::debug("refused a connection: the limit (-c) is {}", admission_.connections_max);
    asio::error_code ignored;
    socket.write_some(asio::buffer(too_many_connections), ignored);
    return;
  }
  ++admission_.gauges.connections;
  admission_.counters.add(Counter::total_connections);
  admission_.assign({endpoint_.protocol(),
                     socket.release(),
                     {port_of(endpoint_), uses_tls_, admission_.is_replica_port}});
}

// Pauses after accept() fails, usually because the process has no free file descriptors. The client
// stays in the backlog, so an immediate retry would cause a busy loop.
void Listener::pause(const asio::error_code& error) {
  admission_.counters.add(Counter::listen_disabled_num);
  if (const auto now = std::chrono::steady_clock::now(); now >= next_warning_) {
    spdlog::warn("new connections to {} must wait: {}", address(), error.message());
    next_warning_ = now + time_between_warnings;
  }
  ++admission_.gauges.paused_listeners;
  pause_timer_.expires_after(pause_after_failure);
  pause_timer_.async_wait([this](asio::error_code) {
    --admission_.gauges.paused_listeners;
    accept();
  });
}

}  // namespace saekin::server
