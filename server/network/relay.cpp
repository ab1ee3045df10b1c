#include "server/network/relay.h"

#include <asio/post.hpp>
#include <spdlog/spdlog.h>

#include "protocol/couchbase/codes.h"
#include "server/network/accepted_socket.h"

namespace saekin::server {
namespace {

constexpr auto binary_magic = static_cast<char>(protocol::binary::Magic::request);
constexpr std::chrono::milliseconds pause_between_attempts{10};
constexpr size_t greeting_bytes_max = 4096;

}  // namespace

Relay::Relay(Transport client, const ListenerInfo& listener_info, Workspace& workspace)
    : client_(std::move(client)),
      listener_info_(listener_info),
      workspace_(workspace),
      timer_(client_.socket().get_executor()) {
  workspace_.relays.insert(this);
}

Relay::~Relay() {
  workspace_.relays.erase(this);
  workspace_.context.statistics.gauges().connections -= has_become_connection_ ? 0 : 1;
  workspace_.context.cluster->relayed_connections -= leader_ ? 1 : 0;
}

// Once the bytes are relayed, the leader applies the idle timeout.
void Relay::check_timeouts() {
  const Options& options = workspace_.context.options;
  if (greeted_at_ || is_closed_) {
    return;
  }
  const bool shakes_hands = client_.tls() != nullptr && !client_.tls()->is_established();
  const std::chrono::seconds limit(shakes_hands ? options.tls.handshake_seconds_max
                                                : options.idle_seconds_max);
  if (limit.count() != 0 && Clock::now() > connected_at_ + limit) {
    close();
  }
}

void Relay::close() {
  is_closed_ = true;
  timer_.cancel();
  client_.close();
  if (link_) {
    link_->close();
  }
  if (leader_) {
    leader_->close();
  }
}

// The first two bytes tell a Couchbase SDK from any other client.
void Relay::read_greeting() {
  protocol::Buffer& greeting = requests_.unsent;
  const auto [bytes, status] =
      client_.read({greeting.prepare(greeting_bytes_max), greeting_bytes_max});
  greeting.commit(bytes);
  if (status == IoStatus::closed) {
    return close();
  }
  if (greeting.size() >= 2 || (!greeting.empty() && greeting.view().front() != binary_magic)) {
    greeted_at_ = Clock::now();
    return route();
  }
  client_.await(status, [self = shared_from_this()](asio::error_code) {
    self->workspace_.handshakes->push([self] {
      if (!self->is_closed_) {
        self->read_greeting();
      }
    });
  });
}

bool Relay::opens_with_hello() const {
  const std::string_view greeting = requests_.unsent.view();
  return greeting.front() == binary_magic &&
         greeting[1] == static_cast<char>(protocol::couchbase::Opcode::hello);
}

void Relay::route() {
  const Options& options = workspace_.context.options;
  const ClusterView::Facts facts = workspace_.context.cluster->facts();
  const bool has_state = facts.state.version != 0;
  const bool gets_map = opens_with_hello() && !options.advertised_port && has_state;
  if (gets_map || workspace_.gate->cluster()->is_open()) {
    return become_connection(gets_map);
  }
  const Clock::time_point deadline =
      *greeted_at_ + 2 * (has_state ? facts.state.timeout : options.cluster.failover_timeout);
  if (Clock::now() >= deadline) {
    spdlog::debug("closing {}: the cluster has no leader", client_.peer());
    return close();
  }
  if (facts.upstream && !link_) {
    ask_leader(facts);
  } else if (link_ && !facts.upstream) {
    std::exchange(link_, nullptr)->close();
  }
  route_again();
}

// The timer keeps this object alive until the leader has answered.
void Relay::route_again() {
  timer_.expires_after(pause_between_attempts);
  timer_.async_wait([self = shared_from_this()](asio::error_code) {
    if (!self->is_closed_ && !self->leader_) {
      self->route();
    }
  });
}

void Relay::become_connection(bool gets_map) {
  has_become_connection_ = true;
  listener_info_.follows_map = gets_map;
  const auto connection =
      std::make_shared<Connection>(std::move(client_), listener_info_, workspace_);
  close();
  connection->start(requests_.unsent.view());
}

void Relay::ask_leader(const ClusterView::Facts& facts) {
  const std::weak_ptr<Relay> weak = weak_from_this();
  const auto on_message = [weak, term = facts.upstream_term](const replication::Message& message) {
    if (const auto self = weak.lock()) {
      self->on_answer(message, term);
    }
  };
  const auto on_failure = [weak](const std::string& /*reason*/) {
    if (const auto self = weak.lock()) {
      self->link_.reset();
    }
  };
  link_ = std::make_shared<PeerLink>(client_.socket().get_executor().context(),
                                     PeerLink::Handlers{on_message, on_failure});
  link_->send(replication::RelayRequest{facts.state.cluster_id, facts.upstream_term});
  link_->dial(facts.upstream->peer_host, facts.upstream->peer_port,
              workspace_.context.credentials.peer_tls_context(), facts.upstream->node);
}

// The leader may have changed while it was asked, and this relay would then not be closed.
void Relay::on_answer(const replication::Message& message, storage::Term term) {
  const std::shared_ptr<PeerLink> link = std::exchange(link_, nullptr);
  const auto* const answer = std::get_if<replication::Answer>(&message);
  if (answer != nullptr && answer->refusal == replication::too_many_clients) {
    link->close();
    client_.write(too_many_connections);
    return close();
  }
  if (answer == nullptr || !answer->refusal.empty() ||
      workspace_.context.cluster->facts().upstream_term != term) {
    return link->close();
  }
  leader_.emplace(link->release());
  ++workspace_.context.cluster->relayed_connections;
  pump(requests_);
  pump(replies_);
}

// Each call moves at most one turn's bytes, so a relay shares its thread as a connection does.
void Relay::pump(Flow& flow) {
  if (is_closed_) {
    return;
  }
  Transport& from = flow.is_from_client ? client_ : *leader_;
  Transport& to = flow.is_from_client ? *leader_ : client_;
  std::string_view bytes = flow.unsent.view();
  const bool is_new = bytes.empty();
  if (is_new) {
    char* const scratch = workspace_.input.prepare(input_bytes_per_turn);
    const Transfer read = from.read({scratch, input_bytes_per_turn});
    if (read.status == IoStatus::closed) {
      // A client that has only ended its output still gets its replies.
      return flow.is_from_client ? to.end_raw_output() : close();
    }
    if (read.status != IoStatus::ok) {
      return pump_when(from, read.status, flow);
    }
    bytes = {scratch, read.bytes};
    from.acknowledge_now();
  }

  const Transfer written = to.write(bytes);
  is_new ? flow.unsent.append(bytes.substr(written.bytes)) : flow.unsent.consume(written.bytes);
  flow.unsent.trim();
  if (written.status == IoStatus::closed) {
    return flow.is_from_client ? void() : close();  // The leader's last replies are still read.
  }
  if (!flow.unsent.empty()) {
    return pump_when(to, IoStatus::want_write, flow);
  }
  asio::post(client_.socket().get_executor(),
             [self = shared_from_this(), &flow] { self->pump(flow); });
}

void Relay::pump_when(Transport& transport, IoStatus status, Flow& flow) {
  transport.await(status,
                  [self = shared_from_this(), &flow](asio::error_code) { self->pump(flow); });
}

}  // namespace saekin::server
