#include "server/cluster/etcd_port.h"

#include <algorithm>
#include <utility>

#include <asio/post.hpp>
#include <spdlog/spdlog.h>

namespace saekin::server {

using replication::EtcdAnswer;

EtcdPort::EtcdPort(asio::io_context& io, const ClusterOptions& options, NodeAddress own_address,
                   uint64_t cluster_id, OnAnswer on_answer)
    : io_(io),
      own_address_(std::move(own_address)),
      cluster_id_(cluster_id),
      on_answer_(std::move(on_answer)),
      client_(options) {}

void EtcdPort::read() {
  ask([this] {
    const EtcdClient::Contents contents = client_.read();
    register_if_needed(contents);
    return take(contents, EtcdAnswer::Outcome::read);
  });
}

void EtcdPort::swap(const std::optional<replication::State>& expected,
                    const replication::State& next) {
  ask([this, expected, next] {
    const EtcdClient::Contents contents = client_.compare_and_swap(expected, next);
    using enum EtcdAnswer::Outcome;
    return take(contents, contents.was_swapped ? swapped : refused);
  });
}

// The addresses reach the protocol's thread before the answer, so a state never names an unknown
// node.
EtcdAnswer EtcdPort::take(const EtcdClient::Contents& contents, EtcdAnswer::Outcome outcome) {
  asio::post(io_, [this, nodes = contents.nodes] { nodes_ = nodes; });
  return {outcome, contents.state};
}

void EtcdPort::ask(std::function<EtcdAnswer()> request) {
  asio::post(thread_, [this, request = std::move(request)] {
    EtcdAnswer answer;
    try {
      answer = request();
      if (std::exchange(has_failed_, false)) {
        spdlog::info("etcd answers again");
      }
    } catch (const std::runtime_error& error) {
      if (!std::exchange(has_failed_, true)) {
        spdlog::warn("{}. No leader can be elected and no member replaced until it answers",
                     error.what());
      }
    }
    asio::post(io_, [this, answer] { on_answer_(answer); });
  });
}

// A node that has reached the wrong cluster must leave no trace there.
void EtcdPort::register_if_needed(const EtcdClient::Contents& contents) {
  const bool is_foreign =
      cluster_id_ != 0 && contents.state && contents.state->cluster_id != cluster_id_;
  if (is_foreign || std::ranges::count(contents.nodes, own_address_) != 0) {
    return;
  }
  client_.register_node(own_address_);
  if (constexpr int suspicious_count = 3; ++registrations_ == suspicious_count) {
    spdlog::warn("this node's address in etcd keeps changing. Does another node have --node {}?",
                 own_address_.node);
  }
}

}  // namespace saekin::server
