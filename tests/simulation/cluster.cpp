#include "tests/simulation/cluster.h"

#include <iostream>

#include "server/replication/wire.h"
#include "tests/simulation/machine.h"

namespace saekin::simulation {
namespace {

using Outcome = EtcdAnswer::Outcome;

constexpr Time etcd_patience = 500ms;

}  // namespace

Cluster::Cluster(uint64_t seed, SafetyRule omitted, bool is_traced)
    : timeline(seed),
      omitted_rule(omitted),
      min_copies(timeline.one_of({1, 2, 2, 2})),
      is_traced_(is_traced) {
  const size_t count = timeline.one_of<size_t>({min_copies + 1, 3, 3, 4});
  for (size_t index = 0; index < count; ++index) {
    machines.push_back(std::make_unique<Machine>(*this, index));
  }
}

Cluster::~Cluster() = default;

LinkId Cluster::connect(Machine& from, const std::string& node) {
  Machine& to = *machines.at(static_cast<size_t>(node.front() - 'a'));
  links_.push_back({{{{&from, from.life()}, {&to, to.life()}}}});
  if (!to.is_running()) {
    close(to, links_.size() - 1);
  }
  return links_.size() - 1;
}

// The message passes through the real encoding.
void Cluster::send(Machine& from, LinkId link, const Message& message) {
  if (link >= links_.size() || !links_[link].ends[end_of(from, link)].is_open ||
      timeline.chance(weather.lost_messages)) {
    return;
  }
  protocol::Buffer buffer;
  encode(message, buffer);
  const auto arrival = [link, bytes = std::string(buffer.view())](Machine& to) {
    to.node().on_message(link, decode(bytes, frames_bytes_max).message);
  };
  do {
    deliver(link, 1 - end_of(from, link), arrival);
  } while (timeline.chance(weather.repeated_messages));
}

void Cluster::close(Machine& from, LinkId link) {
  if (link < links_.size() && std::exchange(links_[link].ends[end_of(from, link)].is_open, false)) {
    deliver(link, 1 - end_of(from, link), [this, link](Machine& to) {
      links_[link].ends[end_of(to, link)].is_open = false;
      to.node().on_closed(link);
    });
  }
}

void Cluster::close_all_of(Machine& machine) {
  for (LinkId link = 0; link < links_.size(); ++link) {
    if (links_[link].ends[end_of(machine, link)].machine == &machine) {
      close(machine, link);
    }
  }
}

// As with TCP, what is sent into a partition arrives when that has ended.
void Cluster::deliver(LinkId link, size_t end, std::function<void(Machine&)> arrival) {
  Link::End& to = links_[link].ends[end];
  const Machine& from = *links_[link].ends[1 - end].machine;
  to.last_arrival = std::max({to.last_arrival, from.blocked_until[to.machine->index()],
                              timeline.now() + timeline.up_to(weather.latency_max)});
  if (to.machine->life() == to.life) {
    to.machine->post(to.last_arrival - timeline.now(), [&to, arrival = std::move(arrival)] {
      if (to.is_open) {
        arrival(*to.machine);
      }
    });
  }
}

size_t Cluster::end_of(const Machine& machine, LinkId link) const {
  return links_[link].ends[0].machine == &machine ? 0 : 1;
}

void Cluster::read_etcd(Machine& from) {
  if (timeline.now() < from.cut_from_etcd_until) {
    return answer(from, etcd_patience, {});
  }
  size_t count = etcd_history_.size();
  if (timeline.chance(weather.stale_reads)) {
    count -= std::min<size_t>(count, 1 + timeline.below(4));
  }
  const auto state = count != 0 ? std::optional(etcd_history_[count - 1]) : std::nullopt;
  answer(from, timeline.up_to(20ms), {Outcome::read, state});
}

void Cluster::swap_in_etcd(Machine& from, const std::optional<State>& expected, const State& next) {
  const bool is_cut_off = timeline.now() < from.cut_from_etcd_until;
  const bool is_late = is_cut_off || timeline.chance(weather.late_swaps);
  if (is_late) {
    answer(from, etcd_patience, {});
  }
  if (is_cut_off && timeline.chance(900)) {
    return;
  }
  const uint64_t expected_version = expected ? expected->version : 0;
  const bool is_election = expected && next.term > expected->term;
  const size_t surviving = is_election ? entries_that_must_survive(*expected) : SIZE_MAX;
  const auto swap = swaps_under_way_.insert(swaps_under_way_.end(), next);
  timeline.after(
      timeline.up_to(is_late ? 3 * timeout : 20ms), [=, this, &from, life = from.life()] {
        const bool succeeds = etcd_history_.size() == expected_version;
        if (succeeds) {
          trace("etcd", "version " + std::to_string(swap->version) + ", led by " + swap->leader);
          etcd_history_.push_back(*swap);
          oracle.forgive_all_but(surviving);
        }
        swaps_under_way_.erase(swap);
        if (!is_late && from.life() == life) {
          answer(from, timeline.up_to(20ms),
                 {succeeds ? Outcome::swapped : Outcome::refused, etcd_history_.back()});
        }
      });
  on_swap(from);
}

std::vector<State> Cluster::possible_states() const {
  std::vector<State> states(swaps_under_way_.begin(), swaps_under_way_.end());
  if (!etcd_history_.empty()) {
    states.insert(states.begin(), etcd_history_.back());
  }
  return states;
}

void Cluster::trace(const std::string& who, const std::string& line) const {
  if (is_traced_) {
    std::cout << timeline.now() / 1ms << " ms, " << who << ": " << line << '\n';
  }
}

// All must survive, unless every member is doubtful.
size_t Cluster::entries_that_must_survive(const State& state) const {
  size_t count = 0;
  for (const auto& machine : machines) {
    if (state.has(machine->member())) {
      count = std::max(
          count, machine->is_doubtful() ? oracle.acknowledged_in(machine->journal()) : SIZE_MAX);
    }
  }
  return count;
}

void Cluster::answer(Machine& machine, Time delay, const EtcdAnswer& answer) {
  machine.post(delay, [&machine, answer] { machine.node().on_etcd_answer(answer); });
}

}  // namespace saekin::simulation
