#pragma once

#include <functional>
#include <string>
#include <vector>

#include <asio/io_context.hpp>
#include <asio/thread_pool.hpp>

#include "server/cluster/etcd_client.h"
#include "server/replication/ports.h"

namespace saekin::server {

// Runs the protocol's requests to etcd on a thread of their own, and keeps this node's address
// there.
class EtcdPort final : public replication::Etcd {
 public:
  using OnAnswer = std::function<void(const replication::EtcdAnswer&)>;

  // `on_answer` runs on `io`. `cluster_id` is the data folder's, or 0.
  EtcdPort(asio::io_context& io, const ClusterOptions& options, NodeAddress own_address,
           uint64_t cluster_id, OnAnswer on_answer);

  void read() override;
  void swap(const std::optional<replication::State>& expected,
            const replication::State& next) override;

  // Returns the addresses in the last answer. Call it on `io`.
  const std::vector<NodeAddress>& nodes() const { return nodes_; }

 private:
  void ask(std::function<replication::EtcdAnswer()> request);
  replication::EtcdAnswer take(const EtcdClient::Contents& contents,
                               replication::EtcdAnswer::Outcome outcome);
  void register_if_needed(const EtcdClient::Contents& contents);

  asio::io_context& io_;
  const NodeAddress own_address_;
  const uint64_t cluster_id_;
  const OnAnswer on_answer_;
  std::vector<NodeAddress> nodes_;

  // Only the pool's thread uses these.
  EtcdClient client_;
  bool has_failed_ = false;
  int registrations_ = 0;

  asio::thread_pool thread_{1};  // This comes last, because its destructor waits for the thread.
};

}  // namespace saekin::server
