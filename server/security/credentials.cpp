#include "server/security/credentials.h"

#include <stdexcept>

#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

template <typename T, typename Load>
bool reload(std::string_view what, std::mutex& mutex, std::shared_ptr<T>& current, Load load) {
  try {
    std::shared_ptr<T> loaded = load();
    const std::lock_guard lock(mutex);
    current.swap(loaded);
  } catch (const std::runtime_error& error) {
    spdlog::error("keeping the old {}: {}", what, error.what());
    return false;
  }
  spdlog::info("reloaded the {}", what);
  return true;
}

}  // namespace

Credentials::Credentials(const Options& options)
    : login_options_(options.login),
      tls_options_(options.tls),
      cluster_options_(options.cluster),
      users_(std::make_shared<Users>(login_options_)),
      tls_context_(tls_options_.enabled ? load_tls_context(tls_options_) : nullptr),
      peer_tls_context_(cluster_options_.uses_tls() ? load_peer_tls_context(cluster_options_)
                                                    : nullptr) {}

std::shared_ptr<const Users> Credentials::users() const {
  const std::lock_guard lock(mutex_);
  return users_;
}

TlsContext Credentials::tls_context() const {
  const std::lock_guard lock(mutex_);
  return tls_context_;
}

TlsContext Credentials::peer_tls_context() const {
  const std::lock_guard lock(mutex_);
  return peer_tls_context_;
}

bool Credentials::reload_peer_certificates() {
  return reload("certificates of the nodes", mutex_, peer_tls_context_,
                [this] { return load_peer_tls_context(cluster_options_); });
}

bool Credentials::reload_users() {
  const bool is_reloaded =
      reload("users", mutex_, users_, [this] { return std::make_shared<Users>(login_options_); });
  ++users_version_;
  return is_reloaded;
}

bool Credentials::reload_certificates() {
  return reload("certificates", mutex_, tls_context_,
                [this] { return load_tls_context(tls_options_); });
}

}  // namespace saekin::server
