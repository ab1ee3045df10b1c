#pragma once

#include <memory>
#include <string>

#include "server/setup/options.h"

struct ssl_ctx_st;

namespace saekin::server {

// OpenSSL's SSL_CTX. A connection holds its own reference, and so outlasts a reload.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Throws std::runtime_error, naming the option or file at fault.
TlsContext load_tls_context(const TlsOptions& options);

// The first error that OpenSSL has queued on this thread, in words. Empties the queue.
std::string take_tls_error();

}  // namespace saekin::server
