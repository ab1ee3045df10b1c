#include "server/cluster/cluster.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include <asio/post.hpp>
#include <spdlog/spdlog.h>

#include "server/cluster/settings.h"
#include "storage/recovery/manifest.h"

namespace saekin::server {
namespace {

using namespace replication;  // NOLINT(google-build-using-namespace)

constexpr std::chrono::milliseconds tick_interval{10};

}  // namespace

Cluster::Cluster(Parts parts)
    : parts_(std::move(parts)),
      gate_(*parts_.persistence.gate().cluster()),
      etcd_(io_, parts_.options.cluster, parts_.address,
            parts_.membership_file.membership().cluster_id,
            [this](const EtcdAnswer& answer) {
              node_.on_etcd_answer(answer);
              publish_facts();
            }),
      streams_(parts_.persistence, parts_.time),
      network_(io_, parts_.options.cluster.peer_listen, parts_.credentials, etcd_, streams_,
               {[this](LinkId link, const Message& message) { on_message(link, message); },
                [this](LinkId link) { node_.on_closed(link); }}),
      log_(
          parts_.persistence, parts_.store, parts_.time, parts_.view,
          [this](std::optional<Position> cut_at) { end({.must_reload = true, .cut_at = cut_at}); }),
      clients_(parts_.persistence.gate(), parts_.workers),
      node_({*this, etcd_, network_, log_, clients_},
            protocol_config_of(parts_.options, parts_.store.has_applied_rules()),
            parts_.membership_file.membership()) {
  parts_.membership_file.save(parts_.membership_file.membership());
}

Cluster::~Cluster() {
  gate_.set_listener([] {});
  io_.stop();
  thread_ = {};
  parts_.view.set_readiness({}, {});
  parts_.view.publish({});
}

void Cluster::start() {
  gate_.set_listener([this] { asio::post(io_, [this] { on_journal_progress(); }); });
  thread_ = std::jthread([this] { run(); });
}

void Cluster::leave() {
  asio::post(io_, [this] { node_.leave(); });
}

uint64_t Cluster::random() {
  return storage::new_folder_id();
}

void Cluster::save(const Membership& membership) {
  parts_.membership_file.save(membership);
}

// A sync is allowed twice as long, because a busy disk can take a second for one.
bool Cluster::is_stuck_for(Time duration) {
  const auto is_stuck = [&](const Worker& worker) { return worker.silence() > duration; };
  return parts_.persistence.sync_time() > 2 * duration ||
         std::ranges::any_of(parts_.workers, is_stuck);
}

void Cluster::inform(const std::string& line) {
  spdlog::info("{}", line);
}

void Cluster::warn(const std::string& line) {
  spdlog::warn("{}", line);
}

// After a failure of the disk or of the store, the node must neither reply nor acknowledge again.
void Cluster::run() {
  try {
    tick();
    io_.run();
  } catch (const std::exception& error) {
    spdlog::critical("{}. Stopping, since this node cannot keep its copy", error.what());
    std::_Exit(EXIT_FAILURE);
  }
}

// The clock and the sweeps add records that no reply waits for, and that nothing else would write.
void Cluster::tick() {
  parts_.persistence.data().journal().write();
  node_.tick();
  network_.tick();
  publish_facts();
  if (node_.has_left()) {
    end({});
  }
  tick_timer_.expires_after(tick_interval);
  tick_timer_.async_wait([this](asio::error_code) { tick(); });
}

void Cluster::on_journal_progress() {
  gate_.take_notice();
  network_.pump();
  node_.ask_for_sync(gate_.take_sync_wanted());
  node_.on_progress();
}

void Cluster::on_message(LinkId link, const Message& message) {
  if (const auto* const request = std::get_if<RelayRequest>(&message)) {
    return take_relayed_client(link, *request);
  }
  const Follower* const follower = node_.follower();
  if (const auto* const reading = std::get_if<ClockReading>(&message);
      reading != nullptr && follower != nullptr && follower->link() == link) {
    set_clock(*reading);
  }
  node_.on_message(link, message);
  publish_readiness();
}

void Cluster::take_relayed_client(LinkId link, const RelayRequest& request) {
  const Leader* const leader = node_.leader();
  const bool is_serving = leader != nullptr && gate_.is_open() && leader->term() == request.term &&
                          node_.keeper().state()->cluster_id == request.cluster_id;
  if (!is_serving || parts_.gauges.connections >= parts_.options.connections_max) {
    network_.send(link, Answer{is_serving ? too_many_clients : "it does not lead"});
    network_.close(link);
  } else {
    network_.send(link, Answer());
    ++parts_.gauges.connections;
    parts_.workers[relayed_clients_++ % parts_.workers.size()].adopt(network_.release(link));
  }
  node_.on_closed(link);
}

void Cluster::set_clock(const ClockReading& reading) {
  parts_.time.set(storage::TimePoint(reading.store_time));
  clock_skew_ = std::chrono::system_clock::now().time_since_epoch() - reading.wall_time;
}

void Cluster::publish_readiness() {
  const Time until = has_ended_ ? Time() : node_.ready_until();
  const bool leads = node_.leader() != nullptr;
  parts_.view.set_readiness(leads && gate_.is_open() ? until : Time(), leads ? Time() : until);
  const bool is_ready = parts_.view.is_ready();
  if (std::exchange(is_ready_, is_ready) == is_ready) {
    return;
  }
  parts_.on_readiness(is_ready);
  for (Worker& worker : parts_.workers) {
    if (!is_ready) {
      worker.dismiss(Worker::Dismissal::relays_and_replica_readers);
    }
  }
}

void Cluster::publish_facts() {
  ClusterView::Facts facts{.role = node_.role(),
                           .state = node_.keeper().state().value_or(State()),
                           .nodes = etcd_.nodes(),
                           .is_etcd_reachable = node_.keeper().is_reachable()};
  if (const Leader* const leader = node_.leader()) {
    facts.lag_bytes = leader->lag_bytes();
    facts.commit_wait = leader->commit_wait();
  } else if (const Follower& follower = *node_.follower(); follower.is_following()) {
    facts.upstream = network_.address_of(*follower.link());
    facts.upstream_term = follower.term();
    facts.lag_bytes =
        follower.leader_end() - std::min(follower.leader_end(), log_.progress().applied);
    facts.clock_skew = clock_skew_;
  }
  const Term term = facts.state.term;
  parts_.view.publish(std::move(facts));
  publish_readiness();
  if (std::exchange(relayed_term_, term) != term) {
    for (Worker& worker : parts_.workers) {
      worker.dismiss(Worker::Dismissal::relays);
    }
  }
}

void Cluster::end(const ClusterEnding& ending) {
  if (!std::exchange(has_ended_, true)) {
    parts_.view.set_readiness({}, {});
    parts_.on_end(ending);
  }
}

}  // namespace saekin::server
