#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <string_view>

#include "server/setup/options.h"
#include "storage/store.h"

namespace saekin::server {

// Turns an operator's request for new rules into a change in the store, and logs how that ends.
// Thread-safe. It needs no rules lock.
//
// The rules that were given last are in effect, whether they came from the server's own file or
// from a client. So a file that has not been edited since never replaces rules that a client sent.
class RuleRequests {
 public:
  struct Hooks {
    std::function<void()> on_request = [] {};  // It must have someone take the change's steps.
    std::function<std::future<void>()> before_commit{};
  };

  struct Flags {
    bool is_dry_run = false;
    bool may_drop_rules = false;
  };

  RuleRequests(const Options& options, storage::Store& store, Hooks hooks);

  // These two return the change's id. They throw std::runtime_error if the rules have a mistake, or
  // if another change is being built.
  uint64_t apply(std::string_view contents, Flags flags);
  uint64_t reload(Flags flags);
  // This is for SIGHUP, and logs what the others would throw.
  void reload_if_edited();

 private:
  uint64_t request(storage::Schema rules, uint64_t file_digest, Flags flags);

  const std::string& path_;
  storage::Store& store_;
  const Hooks hooks_;
  // This is the digest of the file's rules at the start, or at the last change that took effect.
  std::atomic<uint64_t> file_digest_;
};

}  // namespace saekin::server
