#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/security/rights.h"
#include "server/security/scram.h"
#include "server/setup/options.h"

namespace saekin::server {

// The users who may log in. A user may have several passwords, so that a password can be rotated
// without downtime.
class Users {
 public:
  static constexpr size_t name_bytes_max = 255;
  static constexpr size_t password_bytes_max = 1024;
  static constexpr size_t count_max = 10'000;

  // Throws std::runtime_error if a source is unreadable, malformed or empty. The message gives the
  // file name and line number, but never the contents.
  explicit Users(const LoginOptions& options);

  // Its duration tells nothing about how closely the name and password match.
  bool accepts(std::string_view name, std::string_view password) const;
  // Returns the SCRAM keys for each password of the user. The keys are cached, so only the first
  // call for each name and hash is slow.
  std::vector<ScramKeys> scram_keys(const std::string& name, ScramHash hash) const;

  bool has(const std::string& name) const { return names_.contains(name); }
  // Returns null for a user who may do everything.
  std::shared_ptr<const Rights> rights_of(const std::string& name) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  // The keys are derived on first use, because deriving them for all users at startup could take a
  // minute.
  struct Password {
    std::string text;
    std::map<ScramHash, ScramKeys> keys{};
  };

  Digest digest_of(std::string_view name, std::string_view password) const;
  void add(std::string_view origin, std::string_view name, std::string_view password);
  void add_file(const std::string& path, bool names_may_have_hosts);
  void add_rights(const std::string& path);

  Digest salt_{};
  std::set<Digest> digests_;
  std::set<std::string> names_;
  // Each pair holds two names under which one user can log in.
  std::vector<std::pair<std::string, std::string>> aliases_;
  std::map<std::string, std::shared_ptr<const Rights>> rights_;
  mutable std::mutex passwords_mutex_;
  mutable std::multimap<std::string, Password> passwords_;
};

}  // namespace saekin::server
