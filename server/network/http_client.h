#pragma once

#include <chrono>
#include <memory>
#include <string>

#include <asio/io_context.hpp>

#include "protocol/http/message.h"
#include "server/security/tls_context.h"
#include "server/setup/options.h"

namespace saekin::server {

// Posts requests to one HTTP server, over a connection that it keeps open. Not thread-safe.
// libcurl would do this too, but loading it adds 6 MiB to every server, even one without a cluster.
class HttpClient {
 public:
  // `tls_context` is used only for an https URL.
  HttpClient(Url url, TlsContext tls_context);
  ~HttpClient();

  const Url& url() const { return url_; }
  // Blocks for at most `time_max`, and throws std::runtime_error if there is no response. If the
  // server has closed the connection, the request is sent again, so it must be safe to repeat.
  protocol::http::Response post(const protocol::http::Post& request,
                                std::chrono::milliseconds time_max);

 private:
  struct Connection;

  void connect();
  protocol::http::Response exchange(const std::string& request);
  void disconnect();
  auto await(auto operation);

  const Url url_;
  const TlsContext tls_context_;
  asio::io_context io_;
  std::unique_ptr<Connection> connection_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace saekin::server
