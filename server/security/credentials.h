#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "server/security/tls_context.h"
#include "server/security/users.h"
#include "server/setup/options.h"

namespace saekin::server {

// Holds the current users and TLS certificates. Thread-safe.
class Credentials {
 public:
  // Throws std::runtime_error if the users or certificates cannot be loaded.
  explicit Credentials(const Options& options);

  bool requires_login() const { return login_options_.is_required(); }
  std::shared_ptr<const Users> users() const;
  // This rises after each reload of the users. It takes no lock.
  uint64_t users_version() const { return users_version_; }
  TlsContext tls_context() const;
  // This is null unless the nodes of a cluster use TLS.
  TlsContext peer_tls_context() const;

  // These functions read the files again and log the result. If a file is invalid, they keep the
  // old contents and return false. Existing connections stay open.
  bool reload_users();
  bool reload_certificates();
  bool reload_peer_certificates();

 private:
  const LoginOptions login_options_;
  const TlsOptions tls_options_;
  const ClusterOptions cluster_options_;
  std::atomic<uint64_t> users_version_{1};

  mutable std::mutex mutex_;  // This guards the members below.
  std::shared_ptr<const Users> users_;
  TlsContext tls_context_;
  TlsContext peer_tls_context_;
};

}  // namespace saekin::server
