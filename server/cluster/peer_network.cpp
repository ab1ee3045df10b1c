#include "server/cluster/peer_network.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include <asio/post.hpp>
#include <spdlog/spdlog.h>

#include "server/network/listening_sockets.h"

namespace saekin::server {
namespace {

constexpr std::chrono::seconds time_to_greet{5};
constexpr std::chrono::seconds time_between_warnings{10};

}  // namespace

PeerNetwork::PeerNetwork(asio::io_context& io, const HostAndPort& address,
                         const Credentials& credentials, const EtcdPort& etcd, Streams& streams,
                         Handlers handlers)
    : io_(io),
      credentials_(credentials),
      etcd_(etcd),
      streams_(streams),
      handlers_(std::move(handlers)),
      acceptor_(listen_on(io, address)) {}

PeerNetwork::~PeerNetwork() {
  for (const auto& [id, entry] : links_) {
    entry.link->close();
  }
}

PeerNetwork::LinkId PeerNetwork::connect(const std::string& node) {
  const auto [id, entry] = add_link();
  const auto address = std::ranges::find(etcd_.nodes(), node, &NodeAddress::node);
  if (address == etcd_.nodes().end()) {
    asio::post(io_, [this, id = id] { fail(id, ""); });
  } else {
    entry.address = *address;
    entry.link->allow_frames();
    entry.link->dial(address->peer_host, address->peer_port, credentials_.peer_tls_context(), node);
  }
  return id;
}

void PeerNetwork::send(LinkId id, const replication::Message& message) {
  if (const auto found = links_.find(id); found != links_.end()) {
    found->second.link->send(message);
  }
}

void PeerNetwork::close(LinkId id) {
  if (const auto found = links_.find(id); found != links_.end()) {
    found->second.link->close();
    links_.erase(found);
    streams_.close(id);
  }
}

void PeerNetwork::pump() {
  const Streams::Outcome outcome = streams_.pump();
  for (const LinkId id : outcome.broken) {
    fail(id, "");
  }
  if (outcome.has_more) {
    pump_soon();
  }
}

void PeerNetwork::tick() {
  std::vector<LinkId> silent;
  for (const auto& [id, entry] : links_) {
    if (entry.greeting_due_at && boot_time() > *entry.greeting_due_at) {
      silent.push_back(id);
    }
  }
  std::ranges::for_each(silent, [this](LinkId id) { close(id); });
  accept();
  streams_.tick();
  pump();
}

std::optional<NodeAddress> PeerNetwork::address_of(LinkId id) const {
  const auto found = links_.find(id);
  if (found == links_.end()) {
    return std::nullopt;
  }
  NodeAddress address = found->second.address;
  address.peer_host = found->second.link->remote_ip();
  return address;
}

Transport PeerNetwork::release(LinkId id) {
  return links_.extract(id).mapped().link->release();
}

// After a failure, or at the limit, the next tick goes on.
void PeerNetwork::accept() {
  if (links_.size() >= links_max || std::exchange(is_accepting_, true)) {
    return;
  }
  acceptor_.async_accept([this](asio::error_code error, Socket socket) {
    is_accepting_ = false;
    if (!error) {
      Entry& entry = add_link().second;
      entry.greeting_due_at = boot_time() + time_to_greet;
      entry.link->accept(std::move(socket), credentials_.peer_tls_context());
      accept();
    }
  });
}

std::pair<PeerNetwork::LinkId, PeerNetwork::Entry&> PeerNetwork::add_link() {
  const LinkId id = ++last_id_;
  const PeerLink::Handlers handlers{
      .on_message = [this, id](const replication::Message& message) { on_message(id, message); },
      .on_failure = [this, id](const std::string& reason) { fail(id, reason); },
      .on_idle = [this] { pump(); }};
  return {id, links_[id] = {std::make_shared<PeerLink>(io_, handlers), {}}};
}

void PeerNetwork::on_message(LinkId id, const replication::Message& message) {
  Entry& entry = links_.at(id);
  entry.greeting_due_at.reset();
  if (const auto* const hello = std::get_if<replication::Hello>(&message)) {
    if (!entry.link->is_certified_as(hello->node)) {
      entry.link->send(replication::Answer{"its certificate does not have the name of its --node"});
      return fail(id, "");
    }
    entry.address.node = hello->node;
  }
  handlers_.on_message(id, message);
}

void PeerNetwork::fail(LinkId id, const std::string& reason) {
  const auto found = links_.find(id);
  if (found == links_.end()) {
    return;
  }
  const Entry& entry = found->second;
  if (!reason.empty() && boot_time() >= next_warning_at_) {
    next_warning_at_ = boot_time() + time_between_warnings;
    spdlog::warn("the link with {} has failed: {}",
                 entry.address.node.empty() ? entry.link->remote_ip() : entry.address.node, reason);
  }
  close(id);
  handlers_.on_closed(id);
}

void PeerNetwork::open_stream(LinkId id, std::optional<storage::Position> start) {
  if (const auto found = links_.find(id); found != links_.end()) {
    streams_.open(id, found->second.link, found->second.address.node, start);
    pump_soon();
  }
}

void PeerNetwork::pump_soon() {
  if (!std::exchange(will_pump_, true)) {
    asio::post(io_, [this] {
      will_pump_ = false;
      pump();
    });
  }
}

}  // namespace saekin::server
