#include "server/dialects/login.h"

#include <spdlog/spdlog.h>

namespace saekin::server {

bool check_login(const std::optional<protocol::Login>& login, Context& context) {
  const bool accepted = login && context.credentials.users()->accepts(login->user, login->password);
  count_login(accepted, context);
  return accepted;
}

void count_login(bool accepted, Context& context) {
  context.counters.add(Counter::auth_cmds);
  if (!accepted) {
    context.counters.add(Counter::auth_errors);
    spdlog::debug("a login failed");  // with no name, which may be a password in the wrong place
  }
}

}  // namespace saekin::server
