// The members of Executor that log a client in, and keep its rights.

#include <spdlog/spdlog.h>

#include "server/execute/executor.h"
#include "storage/base/causes.h"
#include "storage/base/unicode.h"

namespace saekin::server {
namespace {

storage::Permit permit_for(const Rights& rights, const storage::Collections& collections) {
  storage::Permit permit{.is_read_only = rights.is_read_only, .prefixes = rights.prefixes};
  if (rights.collections) {
    permit.collections.emplace();
    for (const storage::CollectionName& name : *rights.collections) {
      if (const storage::Collection* const collection = collections.find(name)) {
        permit.collections->push_back(collection->id);
      }
    }
  }
  return permit;
}

}  // namespace

bool Executor::log_in(const std::optional<protocol::Login>& login) {
  const bool accepted = login && credentials_.users()->accepts(login->user, login->password);
  finish_login(accepted ? std::optional(login->user) : std::nullopt);
  return accepted;
}

// The client starts with no rights, in case a reload has removed its user since the check.
void Executor::finish_login(std::optional<std::string_view> user) {
  budget_.charge_password_check();
  counters_.add(Counter::auth_cmds);
  if (user) {
    const Rights none{
        .user = "", .origin = "", .collections = std::vector<storage::CollectionName>()};
    *principal_ = {
        .is_admitted = true, .user = std::string(*user), .rights = std::make_shared<Rights>(none)};
    refresh_rights();
  } else {
    log_out();
    counters_.add(Counter::auth_errors);
    spdlog::debug("a login failed");  // The name is left out, since it may be a misplaced password.
  }
}

void Executor::log_out() {
  *principal_ = {.is_admitted = !credentials_.requires_login()};
  permit_ = nullptr;
}

bool Executor::may_administer(Duty duty) {
  const Rights* const rights = principal_->rights.get();
  const bool may = rights == nullptr ||
                   (rights->is_administrator && (duty == Duty::inspect || !rights->is_read_only));
  if (!may) {
    note_refusal({&storage::causes::administration_denied});
  }
  return may;
}

// A user who has been removed keeps the rights that it had, for as long as it stays connected.
void Executor::refresh_rights() {
  Principal& principal = *principal_;
  const uint64_t users_version = credentials_.users_version();
  const uint64_t collections_version = store_.collections_version();
  if (principal.users_version != users_version ||
      principal.collections_version != collections_version) {
    if (const std::shared_ptr<const Users> users = credentials_.users();
        users->has(principal.user)) {
      principal.rights = users->rights_of(principal.user);
    }
    if (principal.rights) {
      principal.permit = permit_for(*principal.rights, *store_.collections());
    }
    principal.users_version = users_version;
    principal.collections_version = collections_version;
  }
  permit_ = principal.rights ? &principal.permit : nullptr;
}

// The log names no key, because a key can hold personal data.
[[gnu::noinline]] void Executor::note_refusal(const storage::Refusal& refusal) {
  if (refusal.cause->outcome != storage::Outcome::denied) {
    return;
  }
  counters_.add(Counter::permission_denials);
  if (std::exchange(denial_logged_at_, now()) != now()) {
    spdlog::warn("refused the user {}: {}", storage::quote(principal_->user), refusal.cause->words);
  }
}

}  // namespace saekin::server
