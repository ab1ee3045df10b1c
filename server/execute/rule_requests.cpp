#include "server/execute/rule_requests.h"

#include <stdexcept>
#include <utility>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "server/setup/rules_file.h"
#include "storage/schema/catalog.h"

namespace saekin::server {
namespace {

using State = storage::RuleChangeStatus::State;

constexpr size_t violations_logged_max = 10;

void log_end(const storage::RuleChangeStatus& status) {
  if (status.state == State::applied) {
    spdlog::info("the new rules are in effect: added [{}], removed [{}]",
                 fmt::join(status.added, ", "), fmt::join(status.removed, ", "));
  } else if (status.state == State::unchanged) {
    spdlog::info("the rules are unchanged");
  } else if (status.state == State::checked) {
    spdlog::info("the data suits the rules of the dry run");
  } else {
    spdlog::error("keeping the old rules: {}", status.reason);
  }
  const size_t count = std::min(status.violations.size(), violations_logged_max);
  for (const std::string& violation : std::span(status.violations).first(count)) {
    spdlog::error("{}", violation);
  }
  if (status.violation_count > count) {
    spdlog::error("there are {} violations; see saekin-cli rules status", status.violation_count);
  }
}

}  // namespace

RuleRequests::RuleRequests(const Options& options, storage::Store& store, Hooks hooks)
    : path_(options.rules_file),
      store_(store),
      hooks_(std::move(hooks)),
      file_digest_(storage::digest_of_catalog(options.rules)) {}

uint64_t RuleRequests::apply(std::string_view contents, Flags flags) {
  storage::Schema rules = parse_rules(contents, "the rules file");
  uint64_t file_digest = file_digest_;
  try {
    file_digest = path_.empty() ? file_digest : storage::digest_of_catalog(read_rules_file(path_));
  } catch (const std::runtime_error& error) {
    spdlog::warn("the server's own rules file would stop its next start: {}", error.what());
  }
  return request(std::move(rules), file_digest, flags);
}

uint64_t RuleRequests::reload(Flags flags) {
  if (path_.empty()) {
    throw std::runtime_error("the server has no --rules file; name a file to apply");
  }
  const storage::Schema rules = read_rules_file(path_);
  return request(rules, storage::digest_of_catalog(rules), flags);
}

void RuleRequests::reload_if_edited() {
  if (path_.empty()) {
    return;
  }
  try {
    if (storage::digest_of_catalog(read_rules_file(path_)) == file_digest_) {
      spdlog::info("the rules file has not been edited");
    } else {
      reload({});
    }
  } catch (const std::runtime_error& error) {
    spdlog::error("keeping the old rules: {}", error.what());
  }
}

uint64_t RuleRequests::request(storage::Schema rules, uint64_t file_digest, Flags flags) {
  rules.applied_over = file_digest;
  const auto on_end = [this, file_digest, flags](const storage::RuleChangeStatus& status) {
    log_end(status);
    // A follower's file must not count as edited if that node leads later.
    if (!flags.is_dry_run && (status.state != State::refused || status.needs_leader)) {
      file_digest_ = file_digest;
    } else if (file_digest != file_digest_ && status.state == State::refused) {
      spdlog::warn("{} is edited but not in effect, and the next start may refuse it", path_);
    }
  };
  const std::optional<uint64_t> id = store_.change_rules(
      {std::move(rules), flags.is_dry_run, flags.may_drop_rules, hooks_.before_commit, on_end});
  if (!id) {
    throw std::runtime_error("another change of the rules is being built; wait until it has ended");
  }
  hooks_.on_request();
  return *id;
}

}  // namespace saekin::server
