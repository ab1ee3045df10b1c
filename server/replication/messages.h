// What nodes say to each other. A link delivers messages in order, and may break at any time.
// fields() lists a message's members in the order in which they are sent.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "server/replication/state.h"

namespace saekin::server::replication {

// A follower opens a link to its leader with this.
struct Hello {
  uint64_t cluster_id = 0;
  std::string node{};
  uint64_t token = 0;
  Term highest_term = 0;
  Position end = 0;
  Position cut_min = 0;  // The follower cannot cut its journal before this.
  std::vector<TermStart> terms{};

  static auto fields(auto& m) {
    return std::tie(m.cluster_id, m.node, m.token, m.highest_term, m.end, m.cut_min, m.terms);
  }
};

// The follower must cut its journal at `start`, where the stream then begins, or else take a copy.
struct Welcome {
  Term term = 0;
  bool sends_copy = false;
  Position start = 0;
  Position leader_end = 0;

  static auto fields(auto& m) { return std::tie(m.term, m.sends_copy, m.start, m.leader_end); }
};

struct Heartbeat {
  Time stamp{};
  Position committed = 0;
  Position leader_end = 0;
  Position sync_through = 0;  // A reply is waiting for the journal to be synced this far.
  // The leader can neither serve nor reach etcd, and asks the followers to elect another.
  bool is_failing = false;

  static auto fields(auto& m) {
    return std::tie(m.stamp, m.committed, m.leader_end, m.sync_through, m.is_failing);
  }
};

// Frames of the stream or of a full copy, as one of the leader's files holds them.
struct Frames {
  Position committed = 0;
  bool is_from_snapshot = false;
  uint64_t generation = 0;
  uint64_t offset = 0;
  std::string_view bytes{};  // These belong to the buffer that the message was read from.

  static auto fields(auto& m) {
    return std::tie(m.committed, m.is_from_snapshot, m.generation, m.offset, m.bytes);
  }
};

struct CopyEnd {
  Position end = 0;

  static auto fields(auto& m) { return std::tie(m.end); }
};

// By echoing a stamp, the follower promises not to stand for election until one timeout after that
// heartbeat arrived.
struct Ack {
  Time stamp{};
  Position written = 0;
  Position synced = 0;
  bool can_lead = false;  // The follower is not doubtful, and its disk is not full.

  static auto fields(auto& m) { return std::tie(m.stamp, m.written, m.synced, m.can_lead); }
};

// The leader has given up its term for good, and frees this follower from its promise.
struct Release {
  static auto fields(auto& /*m*/) { return std::tie(); }
};

// The leader sends its time, so that a new leader can go on from it whatever its wall clock says.
struct ClockReading {
  Time store_time{};
  Time wall_time{};

  static auto fields(auto& m) { return std::tie(m.store_time, m.wall_time); }
};

enum class Role : uint8_t { follower, candidate, leader };

// A candidate or an operator asks a node about itself, and gets a Report.
struct Inquiry {
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Report {
  std::string node{};
  uint64_t cluster_id = 0;
  uint64_t token = 0;
  bool is_doubtful = false;
  bool is_leader = false;
  bool is_ready = false;
  Term last_term = 0;  // This is the term of the last record in its journal.
  Position end = 0;

  static auto fields(auto& m) {
    return std::tie(m.node, m.cluster_id, m.token, m.is_doubtful, m.is_leader, m.is_ready,
                    m.last_term, m.end);
  }
};

struct Switchover {
  uint64_t cluster_id = 0;
  std::string node{};

  static auto fields(auto& m) { return std::tie(m.cluster_id, m.node); }
};

// Once the leader has accepted this, the link carries the bytes of one client.
struct RelayRequest {
  uint64_t cluster_id = 0;
  Term term = 0;

  static auto fields(auto& m) { return std::tie(m.cluster_id, m.term); }
};

// With this refusal, the follower turns its client away. After any other, it asks again.
inline constexpr const char* too_many_clients = "it has too many connections";

// This answers a Switchover or a RelayRequest, or refuses a Hello.
struct Answer {
  std::string refusal{};  // This is empty if the request is accepted.

  static auto fields(auto& m) { return std::tie(m.refusal); }
};

// A message's index here is its type on the wire, so new ones go at the end.
using Message = std::variant<Hello, Welcome, Heartbeat, Frames, CopyEnd, Ack, Release, ClockReading,
                             Inquiry, Report, Switchover, RelayRequest, Answer>;

}  // namespace saekin::server::replication
