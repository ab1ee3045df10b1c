#pragma once

#include <memory>
#include <mutex>

#include "server/security/tls_context.h"
#include "server/security/users.h"
#include "server/setup/options.h"

namespace saekin::server {

// The users and certificates in force. Thread-safe.
class Credentials {
 public:
  // Throws std::runtime_error if they cannot be loaded.
  explicit Credentials(const Options& options);

  bool requires_login() const { return login_options_.is_required(); }
  std::shared_ptr<const Users> users() const;
  TlsContext tls_context() const;

  // These read the files again, and log the result. If the files are bad, the old contents stay.
  // Connections already made are not disturbed.
  bool reload_users();
  bool reload_certificates();

 private:
  const LoginOptions login_options_;
  const TlsOptions tls_options_;

  mutable std::mutex mutex_;  // guards these pointers
  std::shared_ptr<const Users> users_;
  TlsContext tls_context_;
};

}  // namespace saekin::server
