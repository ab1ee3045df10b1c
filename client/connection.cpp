#include "client/connection.h"

#include <array>
#include <optional>
#include <string>
#include <utility>

#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/ssl.hpp>
#include <fmt/format.h>

#include "client/errors.h"

namespace saekin::client {
namespace {

using asio::ip::tcp;
using Socket = asio::generic::stream_protocol::socket;

asio::ssl::context tls_context_for(const TlsSettings& settings) {
  asio::ssl::context context(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(asio::ssl::verify_peer);
  if (settings.authorities_file.empty()) {
    context.set_default_verify_paths();
  } else {
    context.load_verify_file(settings.authorities_file);
  }
  if (!settings.certificate_file.empty()) {
    context.use_certificate_chain_file(settings.certificate_file);
    context.use_private_key_file(
        settings.key_file.empty() ? settings.certificate_file : settings.key_file,
        asio::ssl::context::pem);
  }
  return context;
}

// Makes OpenSSL check that the certificate is for this address or name.
void expect_host(SSL* session, const std::string& host) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1) {
    return;
  }
  if (host.empty() || SSL_set1_host(session, host.c_str()) != 1) {
    throw ConnectionError("TLS needs the name of a host");
  }
  SSL_set_tlsext_host_name(session, host.c_str());
}

}  // namespace

// Each operation is started asynchronously, and the event loop then runs until it has finished.
// That lets a wait end at the timeout or on a signal.
class Connection::Stream {
 public:
  explicit Stream(const Target& target) : timeout_(target.timeout) {
    try {
      if (target.unix_socket.empty()) {
        connect_by_tcp(target);
      } else {
        socket_.connect(asio::local::stream_protocol::endpoint(target.unix_socket));
      }
      if (target.tls.enabled) {
        start_tls(target);
      }
    } catch (const asio::system_error& error) {
      throw ConnectionError(
          fmt::format("cannot connect to {}: {}", target.address(), error.code().message()));
    } catch (const ConnectionError& error) {
      throw ConnectionError(
          fmt::format("cannot connect to {}: {}", target.address(), error.what()));
    }
  }

  void send(std::string_view bytes) {
    const auto on_sent = [&](asio::error_code error, size_t sent_bytes) {
      bytes.remove_prefix(sent_bytes);
      outcome_ = error;
    };
    while (!bytes.empty()) {
      outcome_.reset();
      const auto buffer = asio::buffer(bytes);
      tls_ ? tls_->async_write_some(buffer, on_sent) : socket_.async_write_some(buffer, on_sent);
      io_.restart();
      io_.poll();
      while (!outcome_) {
        start_reading();
        run_one_handler();
      }
      require_intact(*outcome_);
    }
  }

  void receive() {
    const size_t bytes_before = input_.size();
    while (input_.size() == bytes_before) {
      require_intact(read_error_);
      start_reading();
      run_one_handler();
    }
  }

  protocol::Buffer& input() { return input_; }
  int release() { return socket_.release(); }

 private:
  void connect_by_tcp(const Target& target) {
    asio::error_code error;
    for (const auto& entry : tcp::resolver(io_).resolve(target.host, std::to_string(target.port))) {
      socket_.close();
      socket_.async_connect(entry.endpoint(), [this](asio::error_code end) { outcome_ = end; });
      error = await_outcome();
      if (!error) {
        socket_.set_option(tcp::no_delay(true));
        return;
      }
    }
    throw asio::system_error(error);
  }

  void start_tls(const Target& target) {
    try {
      asio::ssl::context context = tls_context_for(target.tls);
      tls_.emplace(socket_, context);
    } catch (const asio::system_error& error) {
      throw ConnectionError(fmt::format("cannot load the files for TLS: {}", error.what()));
    }
    expect_host(tls_->native_handle(), target.host);
    tls_->async_handshake(asio::ssl::stream_base::client,
                          [this](asio::error_code end) { outcome_ = end; });
    if (const asio::error_code error = await_outcome()) {
      const long verdict = SSL_get_verify_result(tls_->native_handle());
      const std::string cause =
          verdict == X509_V_OK ? error.message() : X509_verify_cert_error_string(verdict);
      throw ConnectionError("the TLS handshake failed: " + cause);
    }
  }

  void start_reading() {
    if (read_error_ || std::exchange(is_reading_, true)) {
      return;
    }
    const auto on_read = [this](asio::error_code error, size_t bytes) {
      is_reading_ = false;
      read_error_ = error;
      input_.append({chunk_.data(), bytes});
    };
    const auto buffer = asio::buffer(chunk_);
    tls_ ? tls_->async_read_some(buffer, on_read) : socket_.async_read_some(buffer, on_read);
  }

  asio::error_code await_outcome() {
    outcome_.reset();
    while (!outcome_) {
      run_one_handler();
    }
    return *outcome_;
  }

  void run_one_handler() {
    constexpr std::chrono::milliseconds between_signal_checks{100};
    const auto deadline = std::chrono::steady_clock::now() + timeout_;
    do {
      throw_if_interrupted();
      io_.restart();
      if (io_.run_one_for(between_signal_checks) != 0) {
        return;
      }
    } while (std::chrono::steady_clock::now() < deadline);
    throw ConnectionError(
        fmt::format("the server has not answered for {} seconds", timeout_.count()));
  }

  static void require_intact(const asio::error_code& error) {
    if (error) {
      throw ConnectionError("lost the connection to the server: " + error.message());
    }
  }

  const std::chrono::seconds timeout_;
  asio::io_context io_{1};
  Socket socket_{io_};
  std::optional<asio::ssl::stream<Socket&>> tls_;
  std::optional<asio::error_code> outcome_;  // This is set when a connect or a write has ended.

  // A read can outlast a call, while the caller changes input_. It therefore has its own buffer.
  std::array<char, size_t{64} * 1024> chunk_{};
  bool is_reading_ = false;
  asio::error_code read_error_;
  protocol::Buffer input_;
};

Connection::Connection(const Target& target) : stream_(std::make_unique<Stream>(target)) {}

Connection::~Connection() = default;

void Connection::send(std::string_view bytes) {
  stream_->send(bytes);
}

void Connection::receive() {
  stream_->receive();
}

protocol::Buffer& Connection::input() {
  return stream_->input();
}

int Connection::release() {
  return stream_->release();
}

}  // namespace saekin::client
