#include "server/dialects/login.h"

#include <spdlog/spdlog.h>

namespace saekin::server {

bool check_login(const std::optional<protocol::Login>& login, Context& context) {
  context.counters.add(Counter::auth_cmds);
  const bool accepted = login && context.credentials.accepts(login->user, login->password);
  if (!accepted) {
    context.counters.add(Counter::auth_errors);
    spdlog::debug("a login failed");  // with no name, which may be a password in the wrong place
  }
  return accepted;
}

}  // namespace saekin::server
