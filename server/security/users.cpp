#include "server/security/users.h"

#include <openssl/rand.h>
#include <openssl/sha.h>

#include <stdexcept>

#include <fmt/format.h>

#include "server/setup/strings.h"
#include "server/setup/text_file.h"

namespace saekin::server {
namespace {

void check_length(std::string_view origin, std::string_view what, size_t bytes, size_t bytes_max) {
  if (bytes == 0 || bytes > bytes_max) {
    throw std::runtime_error(
        fmt::format("{}: the {} must be 1 to {} bytes", origin, what, bytes_max));
  }
}

std::string_view without_line_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

}  // namespace

Users::Users(const LoginOptions& options) {
  if (options.is_required() && RAND_bytes(salt_.data(), static_cast<int>(salt_.size())) != 1) {
    throw std::runtime_error("OpenSSL cannot make random numbers");
  }
  if (!options.users_file.empty()) {
    add_file(options.users_file, false);
  }
  if (!options.sasl_file.empty()) {
    add_file(options.sasl_file, true);
  }
  if (!options.user.empty()) {
    add("SAEKIN_USER and SAEKIN_PASSWORD", options.user, options.password);
    // A secret that was made with `echo` ends in a line feed, which clients do not send.
    const std::string_view user = without_line_end(options.user);
    const std::string_view password = without_line_end(options.password);
    if (user != options.user || password != options.password) {
      add("SAEKIN_USER and SAEKIN_PASSWORD", user, password);
      aliases_.emplace_back(options.user, user);
    }
  }
  if (!options.rights_file.empty()) {
    add_rights(options.rights_file);
  }
}

std::shared_ptr<const Rights> Users::rights_of(const std::string& name) const {
  const auto found = rights_.find(name);
  return found != rights_.end() ? found->second : nullptr;
}

bool Users::accepts(std::string_view name, std::string_view password) const {
  return digests_.contains(digest_of(name, password));
}

std::vector<ScramKeys> Users::scram_keys(const std::string& name, ScramHash hash) const {
  std::vector<ScramKeys> found;
  const std::lock_guard lock(passwords_mutex_);
  for (auto [entry, end] = passwords_.equal_range(name); entry != end; ++entry) {
    Password& password = entry->second;
    if (!password.keys.contains(hash)) {
      password.keys[hash] = derive_scram_keys(hash, name, password.text);
    }
    found.push_back(password.keys[hash]);
  }
  return found;
}

// A client does not know the salt, so it learns nothing from the time that comparing digests takes.
Users::Digest Users::digest_of(std::string_view name, std::string_view password) const {
  const std::string both =
      std::string(salt_.begin(), salt_.end()) + fmt::format("{}:{}{}", name.size(), name, password);
  Digest digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(both.data()), both.size(), digest.data()) ==
      nullptr) {
    throw std::bad_alloc();
  }
  return digest;
}

void Users::add(std::string_view origin, std::string_view name, std::string_view password) {
  check_length(origin, "name", name.size(), name_bytes_max);
  check_length(origin, "password", password.size(), password_bytes_max);
  digests_.insert(digest_of(name, password));
  names_.emplace(name);
  passwords_.emplace(name, Password{std::string(password)});
}

void Users::add_file(const std::string& path, bool names_may_have_hosts) {
  const std::vector<Line> lines = read_lines(path);
  if (lines.empty() || lines.size() > count_max) {
    throw std::runtime_error(
        fmt::format("{} lists {} users, and must list 1 to {}", path, lines.size(), count_max));
  }
  for (const auto& [origin, text] : lines) {
    const size_t colon = text.find(':');
    if (colon == std::string::npos) {
      throw std::runtime_error(origin + ": there is no colon; expected user:password");
    }
    const std::string_view name = trim(std::string_view(text).substr(0, colon));
    const std::string_view password = trim(std::string_view(text).substr(colon + 1));
    add(origin, name, password);
    // memcached's SASL library adds the server's host name to the name that a client sends.
    if (names_may_have_hosts && name.find('@', 1) != std::string_view::npos) {
      add(origin, name.substr(0, name.rfind('@')), password);
      aliases_.emplace_back(name, name.substr(0, name.rfind('@')));
    }
  }
}

// A misspelt name is refused, because the real user would have every right.
void Users::add_rights(const std::string& path) {
  for (const Rights& rights : read_rights_file(path)) {
    if (!has(rights.user)) {
      throw std::runtime_error(rights.origin + ": no user has this name; letter case matters");
    }
    if (!rights_.emplace(rights.user, std::make_shared<Rights>(rights)).second) {
      throw std::runtime_error(rights.origin + ": this user is listed twice");
    }
  }
  const auto pass_on = [this](const std::string& from, const std::string& to) {
    if (const std::shared_ptr<const Rights> rights = rights_of(from)) {
      rights_.emplace(to, rights);
    }
  };
  for (const auto& [full_name, short_name] : aliases_) {
    pass_on(short_name, full_name);
  }
  for (const auto& [full_name, short_name] : aliases_) {
    pass_on(full_name, short_name);
  }
  // The short name accepts the password of each full one, so it must not have more rights than any.
  for (const auto& [full_name, short_name] : aliases_) {
    if (rights_of(full_name) != rights_of(short_name)) {
      throw std::runtime_error(rights_of(short_name)->origin +
                               ": users whose names differ only after the @ can log in under the "
                               "same name, so list them once, without the @ and the host");
    }
  }
}

}  // namespace saekin::server
