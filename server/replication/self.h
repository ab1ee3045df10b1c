#pragma once

#include <string>
#include <utility>

#include "server/replication/ports.h"
#include "server/replication/safety_rule.h"
#include "server/replication/state_keeper.h"

namespace saekin::server::replication {

struct Config {
  std::string node;
  uint32_t format = 0;
  Settings settings{};
  bool changes_settings = false;  // The node's election replaces the cluster's settings.

  // These three are used only to create the cluster.
  bool creates_cluster = false;
  size_t min_copies = 2;
  Time timeout = std::chrono::seconds(2);

  // The leader starts to wait for a joiner that is within this many bytes of the commit position.
  uint64_t joining_lag_max = uint64_t{4} * 1024 * 1024;
  // A joiner that is further behind than this slows the writers.
  uint64_t catching_up_lag_max = uint64_t{64} * 1024 * 1024;
  SafetyRule omitted_rule = SafetyRule::none;
};

// What a node has in every role.
struct Self : Ports {
  Self(const Ports& ports, Config own_config, const Membership& saved)
      : Ports(ports), config(std::move(own_config)), membership(saved) {}

  Member member() const { return {config.node, membership.token}; }
  // The keeper must have a state.
  const State& state() const { return *keeper.state(); }
  Time timeout() const { return keeper.state() ? state().timeout : config.timeout; }
  bool enforces(SafetyRule rule) const { return rule != config.omitted_rule; }
  // Returns the node's own settings, as they count in a cluster that has this state.
  Settings settings_in(const State& cluster) const {
    Settings own = config.settings;
    if (cluster.settings.rules_digest == Settings::applied_rules && !is_changing_settings) {
      own.rules_digest = Settings::applied_rules;
    }
    return own;
  }
  void save() { host.save(membership); }

  const Config config;
  bool is_changing_settings = config.changes_settings;  // This ends once the cluster has them.
  Membership membership;
  StateKeeper keeper{host, etcd};
};

}  // namespace saekin::server::replication
