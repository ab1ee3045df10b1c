#pragma once

#include <array>
#include <deque>
#include <list>
#include <memory>
#include <optional>

#include "server/replication/ports.h"
#include "server/replication/safety_rule.h"
#include "tests/simulation/world.h"

namespace saekin::simulation {

class Machine;

// The machines, and the network and etcd between them.
class Cluster {
 public:
  Cluster(uint64_t seed, SafetyRule omitted, bool is_traced);
  ~Cluster();

  LinkId connect(Machine& from, const std::string& node);
  void send(Machine& from, LinkId link, const Message& message);
  void close(Machine& from, LinkId link);
  void close_all_of(Machine& machine);

  void read_etcd(Machine& from);
  void swap_in_etcd(Machine& from, const std::optional<State>& expected, const State& next);
  // Returns the state in etcd, followed by those that a swap may still store.
  std::vector<State> possible_states() const;

  void trace(const std::string& who, const std::string& line) const;

  Timeline timeline;
  Weather weather;
  Oracle oracle;
  const SafetyRule omitted_rule;
  const size_t min_copies;
  std::vector<std::unique_ptr<Machine>> machines;
  std::function<void(Machine&)> on_swap = [](Machine&) {};

 private:
  struct Link {
    struct End {
      Machine* machine;
      uint64_t life;  // The link belongs to this run of the machine's process.
      Time last_arrival{};
      bool is_open = true;
    };
    std::array<End, 2> ends;
  };

  void deliver(LinkId link, size_t end, std::function<void(Machine&)> arrival);
  size_t end_of(const Machine& machine, LinkId link) const;
  size_t entries_that_must_survive(const State& state) const;
  void answer(Machine& machine, Time delay, const EtcdAnswer& answer);

  const bool is_traced_;
  std::deque<Link> links_;
  std::vector<State> etcd_history_;
  std::list<State> swaps_under_way_;
};

}  // namespace saekin::simulation
