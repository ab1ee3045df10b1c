#include "server/setup/process.h"

#include <grp.h>
#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <stdexcept>
#include <system_error>

namespace saekin::server {
namespace {

const passwd* find_user(const std::string& user) {
  uid_t id = 0;
  const char* const end = user.data() + user.size();
  const auto [rest, error] = std::from_chars(user.data(), end, id);
  return error == std::errc{} && rest == end ? getpwuid(id) : getpwnam(user.c_str());
}

}  // namespace

size_t raise_descriptor_limit(size_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur >= wanted) {
    return limit.rlim_cur;
  }
  // Only a privileged process may raise the hard limit.
  for (const rlim_t hard : {std::max<rlim_t>(wanted, limit.rlim_max), limit.rlim_max}) {
    const rlimit raised{.rlim_cur = std::min<rlim_t>(wanted, hard), .rlim_max = hard};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0) {
      return raised.rlim_cur;
    }
  }
  return limit.rlim_cur;
}

void become_user(const std::string& user) {
  if (geteuid() != 0) {
    return;
  }
  const passwd* const entry = find_user(user);
  if (entry == nullptr) {
    throw std::runtime_error("-u,--user: there is no user '" + user + "'");
  }
  if (setgroups(0, nullptr) != 0 || setgid(entry->pw_gid) != 0 || setuid(entry->pw_uid) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot become user '" + user + "'");
  }
}

}  // namespace saekin::server
