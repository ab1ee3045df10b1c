#pragma once

#include <memory>
#include <string>

#include "server/setup/options.h"

struct ssl_ctx_st;

namespace saekin::server {

// OpenSSL's SSL_CTX. Each connection holds its own reference, so it keeps working after a reload.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Throws std::runtime_error, naming the option or file that caused the error.
TlsContext load_tls_context(const TlsOptions& options);
// Does the same for the links between a cluster's nodes. Both sides must show a certificate.
TlsContext load_peer_tls_context(const ClusterOptions& options);
// Does the same for the client of etcd. Without --etcd-ca, it trusts the system's authorities.
TlsContext load_etcd_tls_context(const ClusterOptions& options);

// Returns the text of the first error in this thread's OpenSSL error queue, and clears the queue.
std::string take_tls_error();

}  // namespace saekin::server
