#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "server/dialects/couchbase/open_scans.h"
#include "server/dialects/listener_info.h"
#include "server/durability/cluster_view.h"
#include "server/setup/options.h"

namespace saekin::server {

// The store as Couchbase's clients see it. Thread-safe.
//
// The vbuckets exist only because clients require them. They share one uuid, which is new in each
// run, and one series of sequence numbers, which are the CAS values of this dialect's writes.
class Bucket {
 public:
  static constexpr uint16_t vbuckets = 1024;

  // `cluster` is null on a single node.
  explicit Bucket(const Options& options, const ClusterView* cluster = nullptr);

  const std::string& name() const { return options_.bucket; }
  uint64_t uuid() const { return uuid_; }

  // Returns the map of the nodes, in which the leader has every vbucket. A single node, and a
  // cluster behind one address, appear as one node at the address through which the client has
  // connected.
  std::string cluster_config(const ListenerInfo& listener_info, bool is_selected) const;
  // Returns what the management call for a bucket answers.
  std::string description(const ListenerInfo& listener_info) const;

  couchbase::OpenScans& scans() { return scans_; }

  uint64_t last_sequence_number() const { return last_sequence_number_; }
  void note_sequence_number(uint64_t number);

 private:
  struct Topology;

  Topology topology(const ListenerInfo& listener_info) const;
  std::string lasting_uuid() const;

  const Options& options_;
  const ClusterView* const cluster_;
  const uint64_t uuid_;
  const int64_t started_at_;
  couchbase::OpenScans scans_;
  std::atomic<uint64_t> last_sequence_number_{0};
};

}  // namespace saekin::server
