#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "storage/base/expiry.h"

namespace saekin::storage {

enum class Outcome : uint8_t {
  ok,
  not_found,
  exists,       // An add found an item.
  cas_differs,  // The item has changed since the client read its CAS.
  not_stored,   // An append or prepend found no item.
  outgrown,     // An append or prepend would make the item too large.
  locked,       // The item is locked, and the request did not give the lock's CAS.
  not_locked,
  contended,  // Other writes kept changing the item during an edit.
  too_large,
  not_a_number,
  no_memory,
  disk_full,
  conflict,  // A rule forbids the change, given the other data in the store.
  invalid,   // A rule forbids the change, whatever the store holds.
  denied,    // The client lacks the right.
};

// A reason for a refusal, with the words that the client receives. causes.h lists them all.
struct Cause {
  Outcome outcome;
  std::string_view words;
};

// The name and statistics of one rule.
struct RuleTally {
  // These three change only while the rules do.
  std::string name;  // This is the rule's name, which is usually its prefix.
  bool is_in_effect = false;
  size_t quota_bytes = 0;

  // Expired entries are counted until they are removed.
  alignas(64) std::atomic<uint64_t> entries{0};
  // These two are the parts of the kept quota that the rule's items and its index use.
  std::atomic<uint64_t> item_bytes{0};
  std::atomic<uint64_t> index_bytes{0};
  std::atomic<uint64_t> conflicts{0};
  std::atomic<uint64_t> refusals{0};  // These are the refusals other than conflicts.
  std::atomic<bool> has_warned_of_array{false};

  uint64_t bytes() const { return item_bytes + index_bytes; }
};

// Says why a rule, a lock or the journal refused a request. A refused request changes nothing.
struct Refusal {
  const Cause* cause = nullptr;
  RuleTally* rule = nullptr;

  explicit operator bool() const { return cause != nullptr; }

  // Returns one line for the client, with the cause and the name of the rule, if there is one.
  std::string explain() const {
    const std::string words(cause->words);
    return rule != nullptr ? "rule \"" + rule->name + "\": " + words : words;
  }
};

// The answer to a request that changes an item.
struct [[nodiscard]] Result {
  Outcome outcome;
  bool created = false;  // The key had no item before.
  UnixTime expiry_before = never;

  // These four describe the item that was written.
  uint64_t cas = 0;
  uint64_t value_bytes = 0;
  uint64_t number = 0;  // This is set for a counter or a sequence.
  UnixTime expiry = never;

  uint32_t cascaded_keys = 0;  // This many other keys were removed as a result.
  Refusal refusal{};
};

// `rule` is needed only if the rule that refuses is not the key's own.
inline Result refuse(const Cause& cause, RuleTally* rule = nullptr) {
  return {.outcome = cause.outcome, .refusal = {&cause, rule}};
}

}  // namespace saekin::storage
