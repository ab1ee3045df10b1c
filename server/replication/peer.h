#pragma once

#include <optional>

#include "server/replication/ports.h"

namespace saekin::server::replication {

// What a leader knows about one follower.
struct Peer {
  Member member;
  std::optional<LinkId> link{};
  bool has_lost_link = false;
  bool is_copying = false;
  // The leader waits for this follower although it is not yet a member, so that it can become one.
  bool is_joining = false;

  Ack acknowledged{};
  Time heard_at{};
  // The follower has been expected to acknowledge this much since `expected_at`.
  Ack expected{};
  Time expected_at{};

  // The stream began at `stream_start`. The leader's journal then ended at `leader_end_at_start`.
  Position stream_start = 0;
  Position leader_end_at_start = 0;

  bool has_met_expectation() const {
    return acknowledged.stamp >= expected.stamp && acknowledged.written >= expected.written &&
           acknowledged.synced >= expected.synced;
  }
  bool is_late(Time now, Time timeout) const {
    return has_lost_link || now > expected_at + timeout / 2;
  }
};

}  // namespace saekin::server::replication
