#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>

#include "bench/load/settings.h"
#include "bench/load/trials/trial_client.h"

namespace saekin::load {

struct User {
  uint64_t id = 0;
  std::string email;
  std::string city{};
  size_t filler_bytes = 100;

  std::string key() const { return "user::" + std::to_string(id); }
  std::string profile() const;
};

// Models an application's user management code, on its own connection. Either the client or the
// server's rules maintain the lookups. Throws std::runtime_error if a write fails unexpectedly.
class UserTable {
 public:
  explicit UserTable(const Settings& settings) : by_rules_(settings.by_rules), server_(settings) {}

  TrialClient& server() { return server_; }

  // Assigns an id to the user and stores the account. Returns false if the email is already in use.
  bool sign_up(User& user);
  void change_email(const User& before, const User& after);

  bool has_profile(const User& user) { return server_.get(user.key()) == user.profile(); }
  bool is_found_by_email(const User& user);
  std::set<std::string> ids_in(const std::string& city);

 private:
  void join_city(const User& user);

  const bool by_rules_;
  TrialClient server_;
};

}  // namespace saekin::load
