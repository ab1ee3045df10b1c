// What etcd knows about a cluster, and what each node knows about itself.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "storage/base/position.h"

namespace saekin::server::replication {

using storage::Position;
using storage::Term;
using storage::TermStart;

// A reading of one node's CLOCK_BOOTTIME, or a duration. Only that node can interpret a reading.
using Time = std::chrono::nanoseconds;

inline constexpr size_t nodes_max = 16;
inline constexpr size_t name_bytes_max = 63;

// A node with its data. The token is random and is kept in the data folder, so a node that has lost
// its folder is no longer the same member.
struct Member {
  std::string node;
  uint64_t token = 0;

  bool operator==(const Member&) const = default;
};

// Every node must have the same of these, or it could not apply what the leader commits.
struct Settings {
  // The digest has this value once the rules have been changed on the running cluster. The journal
  // then has the rules, and no node's file counts.
  static constexpr uint64_t applied_rules = UINT64_MAX;

  uint64_t rules_digest = 0;
  uint64_t item_bytes_max = 0;
  bool evicts = true;

  bool operator==(const Settings&) const = default;
};

// The value in etcd. Every change is a compare-and-swap of all of it, and raises the version.
struct State {
  uint64_t cluster_id = 0;
  uint64_t version = 0;
  Term term = 0;
  std::string leader{};  // This is empty after an operator has forced a leader.
  // Each of these members holds every committed change.
  std::vector<Member> in_sync{};
  size_t min_copies = 0;
  Time timeout{};
  uint32_t format = 0;
  Settings settings{};
  // The settings were last changed, or a leader forced, in this term. A node whose journal does not
  // reach it takes a full copy.
  Term settings_term = 0;
  // A swap compares with these bytes, because another release may write the same state differently.
  std::string stored_text{};

  bool has(const Member& member) const { return std::ranges::count(in_sync, member) != 0; }
};

// What a node keeps in its data folder about its part in the cluster.
struct Membership {
  uint64_t cluster_id = 0;  // This is 0 until the node has seen the cluster's state.
  uint64_t token = 0;
  // The node has led or followed in this term, and refuses all lower ones.
  Term highest_term = 0;
  // The machine has stopped without warning, so the journal may lack what the node acknowledged.
  bool is_doubtful = false;
};

}  // namespace saekin::server::replication
