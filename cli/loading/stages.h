#pragma once

#include <cstddef>
#include <map>

#include "cli/remote/server_rules.h"

namespace saekin::cli {

// Orders the items of a load, so that each is written after the records that it needs. Only records
// that can refer to each other in a cycle share a stage with what they refer to.
class Stages {
 public:
  explicit Stages(const ServerRules& rules);

  // Lower stages are written first.
  size_t stage_of(const storage::Key& key) const;
  // Whether the key is of a kind of record that can refer to itself, directly or through others.
  bool is_in_cycle(const storage::Key& key) const;

 private:
  struct Place {
    size_t stage;
    bool is_in_cycle;
  };

  const ServerRules& rules_;
  std::map<const storage::RecordSchema*, Place> places_;
};

}  // namespace saekin::cli
