#include "server/network/tls_stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <new>

namespace saekin::server {
namespace {

constexpr unsigned name_check_flags =
    X509_CHECK_FLAG_ALWAYS_CHECK_SUBJECT | X509_CHECK_FLAG_NO_WILDCARDS;

}  // namespace

TlsStream::TlsStream(const TlsContext& context, int descriptor, const std::string& server_name)
    : ssl_(SSL_new(context.get()), SSL_free) {
  if (!ssl_ || SSL_set_fd(ssl_.get(), descriptor) != 1) {
    throw std::bad_alloc();
  }
  if (server_name.empty()) {
    SSL_set_accept_state(ssl_.get());
    return;
  }
  SSL_set_connect_state(ssl_.get());
  SSL_set_hostflags(ssl_.get(), name_check_flags);
  if (X509_VERIFY_PARAM_set1_host(SSL_get0_param(ssl_.get()), server_name.data(),
                                  server_name.size()) != 1) {
    throw std::bad_alloc();
  }
}

IoStatus TlsStream::shake_hands() {
  established_ = SSL_do_handshake(ssl_.get()) == 1;
  if (established_) {
    return IoStatus::ok;
  }
  const IoStatus status = status_after_failure();
  if (const long verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK) {
    failure_ = std::string("its certificate is refused: ") + X509_verify_cert_error_string(verdict);
  }
  return status;
}

bool TlsStream::is_certified_as(const std::string& name) const {
  X509* const certificate = SSL_get0_peer_certificate(ssl_.get());
  return certificate != nullptr &&
         X509_check_host(certificate, name.data(), name.size(), name_check_flags, nullptr) == 1;
}

Transfer TlsStream::read(std::span<char> room) {
  Transfer transfer;
  do {
    size_t bytes = 0;
    const std::span<char> rest = room.subspan(transfer.bytes);
    if (SSL_read_ex(ssl_.get(), rest.data(), rest.size(), &bytes) != 1) {
      transfer.status = status_after_failure();
    }
    transfer.bytes += bytes;
    holds_input_ = transfer.status == IoStatus::ok ? SSL_has_pending(ssl_.get()) == 1
                                                   : transfer.status != IoStatus::want_read;
  } while (transfer.status == IoStatus::ok && holds_input_ && transfer.bytes < room.size());

  established_ = established_ || SSL_is_init_finished(ssl_.get()) == 1;
  if (transfer.bytes != 0) {
    transfer.status = IoStatus::ok;  // The next read will report the same status again.
  }
  return transfer;
}

Transfer TlsStream::write(std::string_view bytes) {
  Transfer transfer;
  while (transfer.bytes < bytes.size() && transfer.status == IoStatus::ok) {
    size_t written = 0;
    const std::string_view rest = bytes.substr(transfer.bytes);
    if (SSL_write_ex(ssl_.get(), rest.data(), rest.size(), &written) != 1) {
      const bool is_full = status_after_failure() == IoStatus::want_write;
      transfer.status = is_full ? IoStatus::want_write : IoStatus::closed;
    }
    transfer.bytes += written;
  }
  return transfer;
}

void TlsStream::notify_close() {
  if (established_ && failure_.empty()) {
    SSL_shutdown(ssl_.get());
    ERR_clear_error();
  }
}

size_t TlsStream::held_bytes_max() const {
  return SSL_has_pending(ssl_.get()) == 1 ? SSL3_RT_MAX_PACKET_SIZE : 0;
}

IoStatus TlsStream::status_after_failure() {
  switch (SSL_get_error(ssl_.get(), 0)) {
    case SSL_ERROR_WANT_READ:
      return IoStatus::want_read;
    case SSL_ERROR_WANT_WRITE:
      return IoStatus::want_write;
    case SSL_ERROR_ZERO_RETURN:
      return IoStatus::closed;
    default:
      failure_ = take_tls_error();
      return IoStatus::closed;
  }
}

}  // namespace saekin::server
