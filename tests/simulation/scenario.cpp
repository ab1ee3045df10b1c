#include "tests/simulation/scenario.h"

#include <algorithm>

#include "tests/simulation/cluster.h"
#include "tests/simulation/machine.h"

namespace saekin::simulation {
namespace {

constexpr Time time_with_faults = 30s;
constexpr Time time_to_recover = 60s;

enum class Fault : uint8_t {
  kill,
  power_cut,
  power_cut_of_all,
  emptied_disk,
  stall,
  cut_link,
  isolation,
  cut_from_etcd,
  cut_from_everything,
  unnoticed_election,
  etcd_down,
  snapshot,
  switchover,
  clean_stop,
};
constexpr size_t fault_kinds = 14;

class Scenario {
 public:
  explicit Scenario(Cluster& cluster) : cluster_(cluster), timeline_(cluster.timeline) {}

  void run() {
    timeline_.run_for(3s);
    choose_weather();
    cluster_.on_swap = [this](Machine& machine) {
      if (timeline_.chance(cluster_.weather.faults_after_swap)) {
        timeline_.after(timeline_.up_to(100ms), [this, &machine] { strike(machine); });
      }
    };
    const Time pause_max = timeline_.one_of<Time>({1s, 3s, 6s});
    for (const Time end = timeline_.now() + time_with_faults; timeline_.now() < end;) {
      strike(choose_victim());
      timeline_.run_for(timeline_.chance(300) ? timeline_.up_to(50ms) : timeline_.up_to(pause_max));
    }
    cluster_.weather = {};
    await_recovery();
  }

 private:
  void choose_weather() {
    const auto sometimes = [this](uint64_t chance) { return timeline_.chance(400) ? chance : 0; };
    cluster_.weather = {.latency_max = timeline_.one_of<Time>({2ms, 20ms, 200ms}),
                        .lost_messages = sometimes(3),
                        .repeated_messages = sometimes(3),
                        .late_swaps = sometimes(300),
                        .stale_reads = sometimes(500),
                        .faults_after_swap = sometimes(500),
                        .entries_per_message = timeline_.one_of<size_t>({1, 3, 100})};
    while (faults_.size() < 5) {
      faults_.push_back(static_cast<Fault>(timeline_.below(fault_kinds)));
    }
  }

  Machine& any_machine() { return *cluster_.machines[timeline_.below(cluster_.machines.size())]; }

  Machine& choose_victim() {
    const auto leader = std::ranges::find_if(cluster_.machines, [](const auto& machine) {
      return machine->is_running() && machine->node().role() == Role::leader;
    });
    return leader != cluster_.machines.end() && timeline_.chance(400) ? **leader : any_machine();
  }

  void strike(Machine& victim) {
    const Time duration = timeline_.up_to(timeline_.one_of<Time>({50ms, 2 * timeout, 5 * timeout}));
    const Time end = timeline_.now() + duration;
    switch (faults_[timeline_.below(faults_.size())]) {
      case Fault::kill:
        return victim.kill(duration);
      case Fault::power_cut:
        return victim.cut_power(duration);
      case Fault::power_cut_of_all:
        return for_each_machine([&](Machine& each) { each.cut_power(timeline_.up_to(duration)); });
      case Fault::emptied_disk:
        return may_lose_disk(victim) ? victim.empty_disk(duration) : victim.kill(duration);
      case Fault::stall:
        return victim.stall(duration);
      case Fault::cut_link:
        victim.blocked_until[any_machine().index()] = end;
        return;
      case Fault::cut_from_everything:
        victim.cut_from_etcd_until = end;
        [[fallthrough]];
      case Fault::isolation:
        return isolate(victim, end);
      case Fault::unnoticed_election:
        return hide_election_from(victim);
      case Fault::cut_from_etcd:
        victim.cut_from_etcd_until = end;
        return;
      case Fault::etcd_down:
        return for_each_machine([&](Machine& each) { each.cut_from_etcd_until = end; });
      case Fault::snapshot:
        return victim.take_snapshot();
      case Fault::switchover:
        return victim.post({}, [this, &victim] { ask_for_switchover(victim); });
      case Fault::clean_stop:
        return victim.post({}, [&victim] { victim.node().leave(); });
    }
  }

  void isolate(Machine& victim, Time end) {
    victim.blocked_until.fill(end);
    for_each_machine([&](Machine& each) { each.blocked_until[victim.index()] = end; });
  }

  // The victim is away just long enough for an election, and cannot learn of it from etcd. Soon
  // afterwards a node restarts, and forgets which state it has seen.
  void hide_election_from(Machine& victim) {
    victim.cut_from_etcd_until = timeline_.now() + 5 * timeout;
    isolate(victim, timeline_.now() + timeout + timeline_.up_to(timeout / 2));
    timeline_.after(2 * timeout + timeline_.up_to(timeout), [this] { any_machine().kill(10ms); });
  }

  void ask_for_switchover(Machine& machine) {
    constexpr LinkId operator_link = ~LinkId{0};
    if (const std::optional<State>& state = machine.node().keeper().state()) {
      const Switchover request{state->cluster_id, any_machine().member().node};
      machine.node().on_message(operator_link, request);
    }
  }

  // No protocol survives the loss of every copy.
  bool may_lose_disk(const Machine& victim) const {
    const auto keeps_a_copy = [&](const State& state) {
      const auto intact = std::ranges::count_if(
          cluster_.machines, [&](const auto& machine) { return state.has(machine->member()); });
      return intact >= 2 || !state.has(victim.member());
    };
    return cluster_.min_copies >= 2 &&
           std::ranges::all_of(cluster_.possible_states(), keeps_a_copy);
  }

  void for_each_machine(auto change) {
    for (const auto& machine : cluster_.machines) {
      change(*machine);
    }
  }

  void await_recovery() {
    for (const Time end = timeline_.now() + time_to_recover; timeline_.now() < end;) {
      const size_t entries_before = cluster_.oracle.acknowledged_entries();
      timeline_.run_for(1s);
      const State state = cluster_.possible_states().at(0);
      const bool is_whole = std::ranges::all_of(cluster_.machines, [&](const auto& machine) {
        return state.has(machine->member()) && machine->is_ready();
      });
      if (is_whole && cluster_.oracle.acknowledged_entries() > entries_before) {
        return;
      }
    }
    throw Violation("the cluster has not recovered");
  }

  Cluster& cluster_;
  Timeline& timeline_;
  std::vector<Fault> faults_;
};

}  // namespace

std::optional<std::string> simulate(uint64_t seed, SafetyRule omitted, bool is_traced) {
  Cluster cluster(seed, omitted, is_traced);
  try {
    Scenario(cluster).run();
  } catch (const Violation& violation) {
    return violation.what();
  }
  return std::nullopt;
}

}  // namespace saekin::simulation
