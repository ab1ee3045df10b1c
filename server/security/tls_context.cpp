#include "server/security/tls_context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>
#include <string_view>
#include <system_error>

#include <fmt/format.h>

namespace saekin::server {
namespace {

void check_tls_call(int result, std::string_view option, std::string_view value) {
  if (result != 1) {
    throw std::runtime_error(fmt::format("{}: cannot use {}: {}", option, value, take_tls_error()));
  }
}

struct FileOption {
  std::string name;
  std::string path;
};

void load_identity(SSL_CTX* context, const FileOption& chain, const FileOption& key) {
  // This callback makes an encrypted key fail to load. Without it, OpenSSL would wait for someone
  // to type the password.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  check_tls_call(SSL_CTX_use_certificate_chain_file(context, chain.path.c_str()), chain.name,
                 chain.path);
  const std::string& key_file = key.path.empty() ? chain.path : key.path;
  const std::string as_key = key_file + " as the certificate's unencrypted key" +
                             (key.path.empty() ? " (" + key.name + " is not given)" : "");
  check_tls_call(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM), key.name,
                 as_key);
  check_tls_call(SSL_CTX_check_private_key(context), key.name, as_key);
}

void ask_for_client_certificates(SSL_CTX* context, const TlsOptions& options) {
  const char* const file = options.authorities_file.c_str();
  check_tls_call(SSL_CTX_load_verify_file(context, file), "ssl_ca_cert", file);
  SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(file));
  const bool required = options.client_certificates == ClientCertificates::required;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                     nullptr);
}

void configure_streams(SSL_CTX* context) {
  // An unexpected EOF is safe to ignore: requests are delimited, so a truncated request cannot be
  // mistaken for a complete one.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  // These modes free the buffers of an idle connection, and allow unsent replies to change address
  // between write attempts.
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE |
                                SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(context, 1);  // Reads a record's header and body in one system call.
}

// Sessions are resumed from tickets that clients keep, so the server stores none.
void configure_resumption(SSL_CTX* context, bool resumes) {
  constexpr unsigned char application = 1;
  SSL_CTX_set_session_id_context(context, &application, sizeof application);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  if (!resumes) {
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context, 0);
  }
}

}  // namespace

TlsContext load_tls_context(const TlsOptions& options) {
  ERR_clear_error();
  TlsContext owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  check_tls_call(context != nullptr ? 1 : 0, "-Z", "OpenSSL");

  if (options.needs_version_1_3.has_value()) {
    SSL_CTX_set_min_proto_version(context,
                                  *options.needs_version_1_3 ? TLS1_3_VERSION : TLS1_2_VERSION);
  } else if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);  // A stricter system policy stays.
  }
  configure_streams(context);
  if (!options.ciphers.empty()) {
    check_tls_call(SSL_CTX_set_cipher_list(context, options.ciphers.c_str()), "ssl_ciphers",
                   options.ciphers);
  }
  load_identity(context, {"ssl_chain_cert", options.chain_file}, {"ssl_key", options.key_file});
  if (options.client_certificates != ClientCertificates::ignored) {
    ask_for_client_certificates(context, options);
  }
  configure_resumption(context, options.resumes_sessions);
  ERR_clear_error();  // Even a call that succeeds can leave errors, which would fail a later read.
  return owner;
}

TlsContext load_peer_tls_context(const ClusterOptions& options) {
  ERR_clear_error();
  TlsContext owner(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  check_tls_call(context != nullptr ? 1 : 0, "--peer-cert", "OpenSSL");
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  configure_streams(context);
  load_identity(context, {"--peer-cert", options.peer_cert_file},
                {"--peer-key", options.peer_key_file});
  check_tls_call(SSL_CTX_load_verify_file(context, options.peer_ca_file.c_str()), "--peer-ca",
                 options.peer_ca_file);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  configure_resumption(context, false);
  ERR_clear_error();
  return owner;
}

TlsContext load_etcd_tls_context(const ClusterOptions& options) {
  ERR_clear_error();
  TlsContext owner(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  check_tls_call(context != nullptr ? 1 : 0, "--etcd", "OpenSSL");
  if (!options.etcd_cert_file.empty()) {
    load_identity(context, {"--etcd-cert", options.etcd_cert_file},
                  {"--etcd-key", options.etcd_key_file});
  }
  const std::string& authorities = options.etcd_ca_file;
  check_tls_call(authorities.empty() ? SSL_CTX_set_default_verify_paths(context)
                                     : SSL_CTX_load_verify_file(context, authorities.c_str()),
                 "--etcd-ca", authorities);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  ERR_clear_error();
  return owner;
}

std::string take_tls_error() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) {
    return std::generic_category().message(ERR_GET_REASON(error));
  }
  if (ERR_GET_LIB(error) == ERR_LIB_PEM && ERR_GET_REASON(error) == PEM_R_NO_START_LINE) {
    return "it holds no certificate in PEM format";
  }
  const char* const reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "the connection was lost";
}

}  // namespace saekin::server
