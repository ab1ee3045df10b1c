#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/remote/item.h"
#include "cli/remote/server_rules.h"

namespace saekin::cli {

// Finds how far the sequences must be raised, so that they issue no id that a load has used.
class SequencePlan {
 public:
  struct Raises {
    std::vector<Item> items;  // Each is a sequence, with the value that it must at least have.
    std::vector<std::string> unmatched_records;  // The sequence of these kinds is not obvious.
  };

  explicit SequencePlan(const ServerRules& rules) : rules_(rules) {}

  // Notes the key's id, if the key is a record's and the id is a number.
  void note(const storage::Key& key);
  // Whether noting the key would raise a highest id by more than one.
  bool would_leap_for(const storage::Key& key) const;

  // The rules do not say which sequence belongs to a kind of record. Unless `chosen` names one, it
  // is the sequence whose key ends with the word that ends the record's name or prefix, as
  // seq::user does for user::. Otherwise it is the only sequence, if there is only one kind of
  // record too. Throws a Failure if `chosen` is not a sequence.
  Raises raises(const std::string& chosen) const;

 private:
  std::optional<uint64_t> number_of(const storage::Key& key) const;

  const ServerRules& rules_;
  std::map<const storage::RecordSchema*, uint64_t> highest_ids_;
};

}  // namespace saekin::cli
