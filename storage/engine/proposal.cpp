#include "storage/engine/proposal.h"

#include <new>

#include "storage/base/causes.h"
#include "storage/base/unicode.h"
#include "storage/schema/staging.h"

namespace saekin::storage {

void Proposal::check_item(const Key& key, const Contents& contents) noexcept {
  try {
    if (const Cause* const cause = cause_to_refuse(key, contents)) {
      const Key next = next_.route(key.collection, key.bytes);
      note(key.bytes, next.is_declared() ? next.rule : key.rule, *cause, "");
    }
  } catch (const std::bad_alloc&) {
    note(key.bytes, key.rule, causes::full, "");
  }
}

void Proposal::note(const Violation& violation) noexcept {
  note(violation.key, violation.rule, *violation.cause, violation.other_key);
}

size_t Proposal::violation_count() const {
  const std::lock_guard lock(mutex_);
  return named_.size() + unnamed_;
}

std::vector<std::string> Proposal::violations() const {
  const std::lock_guard lock(mutex_);
  return {named_.begin(), named_.end()};
}

const Cause* Proposal::cause_to_refuse(const Key& key, const Contents& contents) const {
  const Key next = next_.route(key.collection, key.bytes);
  if (next.kind != key.kind || (key.is_declared() && next.rule != key.rule)) {
    return &causes::key_changes_meaning;
  }
  if (key.kind != KeyKind::record || !next_[key.rule].forbids_expiry) {
    return nullptr;
  }
  const bool expires = contents.expiry != never && !contents.is_tombstone;
  const bool will_expire = !contents.xattrs.empty() && stages_lifetime(contents.xattrs);
  return expires || will_expire ? &causes::record_expiry : nullptr;
}

// The write has been committed already, so a violation that cannot be named must still count.
void Proposal::note(std::string_view key, RuleNumber rule, const Cause& cause,
                    std::string_view other_key) noexcept {
  const std::lock_guard lock(mutex_);
  if (named_.size() == violations_named_max) {
    ++unnamed_;
    return;
  }
  try {
    const Rule& at_fault = next_[rule].is_in_effect() ? next_[rule] : current_[rule];
    named_.insert(quote(key) + ": rule " + quote(at_fault.full_name()) + ": " +
                  std::string(cause.words) +
                  (other_key.empty() ? "" : " (" + quote(other_key) + ")"));
  } catch (const std::bad_alloc&) {
    ++unnamed_;
  }
}

}  // namespace saekin::storage
