#pragma once

#include <deque>

#include "server/durability/reply_gate.h"
#include "server/network/worker.h"
#include "server/replication/ports.h"

namespace saekin::server {

// The protocol's Clients: the reply gate, and the connections of all the workers.
class WorkerClients final : public replication::Clients {
 public:
  WorkerClients(ReplyGate& gate, std::deque<Worker>& workers) : gate_(gate), workers_(workers) {}

  void rely_on(const replication::Guarantees& guarantees) override {
    CommitGate& cluster = *gate_.cluster();
    cluster.set_settled(std::max(cluster.settled(), guarantees.committed));
    if (cluster.rely_on(guarantees)) {
      gate_.announce();
    }
  }

  void accept_requests() override { gate_.cluster()->set_open(true); }

  // A worker looks at the gate before each turn, so it is enough to wait for the turns that have
  // begun.
  void stop_requests() override {
    gate_.cluster()->set_open(false);
    for (Worker& worker : workers_) {
      worker.await_turn();
    }
  }

  void dismiss() override {
    for (Worker& worker : workers_) {
      worker.dismiss(Worker::Dismissal::connections);
      worker.await_turn();
    }
  }

 private:
  ReplyGate& gate_;
  std::deque<Worker>& workers_;
};

}  // namespace saekin::server
