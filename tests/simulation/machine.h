#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>

#include "server/replication/node.h"
#include "tests/simulation/cluster.h"

namespace saekin::simulation {

// One machine, with its clock, its disk, the process that runs a Node, and that process's clients.
class Machine final : Host, Etcd, Network, Log, Clients {
 public:
  Machine(Cluster& cluster, size_t index);

  size_t index() const { return index_; }
  Member member() const { return {std::string(1, static_cast<char>('a' + index_)), saved_.token}; }
  bool is_doubtful() const { return saved_.is_doubtful; }
  const Entries& journal() const { return journal_; }
  bool is_running() const { return node_.has_value(); }
  // This changes whenever the process ends.
  uint64_t life() const { return life_; }
  Node& node() { return *node_; }
  bool is_ready() { return is_running() && now() < node_->ready_until(); }

  // Runs the event on the protocol's thread, unless the process ends first.
  void post(Time delay, std::function<void()> event);

  // Each of these ends the process, and starts another after the pause.
  void kill(Time pause);
  void cut_power(Time pause);
  void empty_disk(Time pause);
  // Stops the protocol's thread. Clients are still served if the guarantees allow it.
  void stall(Time duration);
  void take_snapshot();

  // What this machine sends to each other one is held up until then.
  std::array<Time, 4> blocked_until{};
  Time cut_from_etcd_until{};

 private:
  struct HeldReply {
    size_t position;
    bool needs_sync;
  };

  void start();
  void tick();
  void run_stalled_events();
  void serve_client();
  void send_replies();
  void append_entry(uint64_t term, uint64_t cluster_id);
  void send_frames();
  void restart();

  Time now() override;
  uint64_t random() override { return timeline_.random(); }
  void save(const Membership& membership) override { saved_ = membership; }
  bool is_stuck_for(Time /*duration*/) override { return false; }
  void inform(const std::string& line) override { cluster_.trace(member().node, line); }
  void warn(const std::string& line) override { inform(line); }
  void halt(const std::string& reason) override { throw Violation("a node halted: " + reason); }

  void read() override { cluster_.read_etcd(*this); }
  void swap(const std::optional<State>& expected, const State& next) override {
    cluster_.swap_in_etcd(*this, expected, next);
  }

  LinkId connect(const std::string& node) override { return cluster_.connect(*this, node); }
  void send(LinkId link, const Message& message) override { cluster_.send(*this, link, message); }
  void close(LinkId link) override;
  void stream(LinkId link, Position start) override { streams_[link] = start; }
  void send_copy(LinkId link) override;

  Progress progress() override;
  Summary summary() override;
  void start_sync() override;
  bool append(const Frames& frames) override;
  void apply_through(Position committed) override;
  bool cut(Position position) override;
  void abandon_copy() override { copy_.clear(); }
  bool add_to_copy(const Frames& frames) override;
  bool finish_copy(Position end) override;
  void begin_term(uint64_t cluster_id, Term term) override;
  void end_term() override { applied_ = journal_.size(); }

  void rely_on(const Guarantees& guarantees) override;
  void accept_requests() override { accepts_requests_ = true; }
  void stop_requests() override { accepts_requests_ = false; }
  void dismiss() override;

  Cluster& cluster_;
  Timeline& timeline_;
  const size_t index_;
  const int64_t clock_rate_percent_;
  Time booted_at_ = -1s;

  // These are on the disk.
  Membership saved_;
  Entries journal_;
  size_t synced_ = 0;
  size_t first_ = 0;
  size_t cut_min_ = 0;

  // These belong to the process.
  uint64_t life_ = 0;
  std::optional<Node> node_;
  Time stalled_until_{};
  std::deque<std::function<void()>> stalled_events_;
  size_t applied_ = 0;
  size_t committed_ = 0;
  bool is_syncing_ = false;
  Entries copy_;
  std::map<LinkId, size_t> streams_;  // Each has sent this many entries.
  Guarantees guarantees_;
  bool accepts_requests_ = false;
  size_t term_entry_end_ = 0;
  std::vector<HeldReply> held_replies_;
};

}  // namespace saekin::simulation
