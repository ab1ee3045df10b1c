#include "server/setup/process.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "storage/base/numbers.h"

namespace saekin::server {
namespace {

struct UserIds {
  uid_t user;
  gid_t group;
};

// In a container, a user id often has no passwd entry. The group id is then the same as the user
// id.
UserIds find_user(const std::string& user) {
  const std::optional<uid_t> id = storage::number_in<uid_t>(user);
  if (const passwd* const entry = id ? getpwuid(*id) : getpwnam(user.c_str())) {
    return {entry->pw_uid, entry->pw_gid};
  }
  if (!id) {
    throw std::runtime_error("-u,--user: there is no user '" + user + "'");
  }
  return {*id, *id};
}

}  // namespace

void fill_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() returns the lowest free descriptor, which is this one.
    if (fcntl(descriptor, F_GETFD) == -1 && open("/dev/null", O_RDWR) != descriptor) {
      throw std::system_error(errno, std::generic_category(), "cannot open /dev/null");
    }
  }
}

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

void allow_core_dumps() {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_CORE, &limit);
  prctl(PR_SET_DUMPABLE, 1);  // Changing the user clears this flag.
}

void become_user(const std::string& user) {
  if (geteuid() != 0) {
    return;
  }
  const UserIds ids = find_user(user);
  // As in memcached, a process that lacks the right to drop its other groups keeps them.
  const bool has_dropped_groups = setgroups(0, nullptr) == 0 || errno == EPERM;
  if (!has_dropped_groups || setgid(ids.group) != 0 || setuid(ids.user) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot become user '" + user + "'");
  }
}

}  // namespace saekin::server
