// All that the protocol needs from the world. The server implements these with sockets and files,
// and the simulation with queues and arrays. No member calls back into the protocol before it
// returns.

#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "server/replication/messages.h"

namespace saekin::server::replication {

class Host {
 public:
  virtual ~Host() = default;

  virtual Time now() = 0;
  virtual uint64_t random() = 0;
  // Returns once the membership is synced.
  virtual void save(const Membership& membership) = 0;
  // Whether the disk or a worker has made no progress for this long.
  virtual bool is_stuck_for(Time duration) = 0;

  virtual void inform(const std::string& line) = 0;
  virtual void warn(const std::string& line) = 0;
  // Ends the process, because the node cannot keep its promises.
  virtual void halt(const std::string& reason) = 0;
};

struct EtcdAnswer {
  // A swap that gets no answer may still be applied, at any later time.
  enum class Outcome : uint8_t { none, read, swapped, refused };

  Outcome outcome = Outcome::none;
  std::optional<State> state{};  // This is what etcd holds. After a read, it may be out of date.
};

// Each request gets one answer, through Node::on_etcd_answer().
class Etcd {
 public:
  virtual ~Etcd() = default;

  virtual void read() = 0;
  virtual void swap(const std::optional<State>& expected, const State& next) = 0;
};

using LinkId = uint64_t;

// A link that fails, or that the other side closes, is reported through Node::on_closed().
class Network {
 public:
  virtual ~Network() = default;

  virtual LinkId connect(const std::string& node) = 0;
  // These do nothing if the link is closed.
  virtual void send(LinkId link, const Message& message) = 0;
  virtual void close(LinkId link) = 0;

  // From now on, sends all that the journal gets after `start`.
  virtual void stream(LinkId link, Position start) = 0;
  virtual void send_copy(LinkId link) = 0;
};

// The node's journal, and the store that it is applied to.
class Log {
 public:
  struct Progress {
    Position written = 0;
    Position synced = 0;
    Position applied = 0;
    bool is_disk_full = false;
    bool is_building = false;  // The store has work to finish, so begin_term() would take long.
  };

  struct Summary {
    std::vector<TermStart> terms{};
    Position first = 0;    // A stream can start no earlier.
    Position cut_min = 0;  // The snapshot may hold changes up to here.
    bool has_single_node_data = false;

    Term last_term() const { return terms.empty() ? 0 : terms.back().term; }
  };

  virtual ~Log() = default;

  virtual Progress progress() = 0;
  virtual Summary summary() = 0;
  // Node::on_progress() is called when the sync has finished.
  virtual void start_sync() = 0;

  // Returns false if the frames do not continue the journal, or cannot be stored.
  virtual bool append(const Frames& frames) = 0;
  virtual void apply_through(Position committed) = 0;
  // Returns false if the node must load its folder again, in which case it is restarted.
  virtual bool cut(Position position) = 0;

  // Finishing a copy replaces the log, and restarts the node. The last two return false on failure.
  virtual void abandon_copy() = 0;
  virtual bool add_to_copy(const Frames& frames) = 0;
  virtual bool finish_copy(Position end) = 0;

  // Applies the whole journal, and adds the synced entry that starts the term.
  virtual void begin_term(uint64_t cluster_id, Term term) = 0;
  // Call this after Clients::stop_requests(). The journal then grows no more.
  virtual void end_term() = 0;
};

// What a leader may rely on when it replies. Only the lease and the allowance can go down.
struct Guarantees {
  Position committed = 0;  // Every member has this in its journal.
  Position synced = 0;     // Every member has synced this.
  Time lease_end{};        // No other node can be elected before this.
  // Writers wait beyond this, so that a node that is catching up gains on them.
  Position allowance = std::numeric_limits<Position>::max();

  bool operator==(const Guarantees&) const = default;
};

class Clients {
 public:
  virtual ~Clients() = default;

  virtual void rely_on(const Guarantees& guarantees) = 0;
  virtual void accept_requests() = 0;
  // Returns when no request is running, and none can start.
  virtual void stop_requests() = 0;
  // Sends the replies that the guarantees allow, and then closes every connection.
  virtual void dismiss() = 0;
};

struct Ports {
  Host& host;
  Etcd& etcd;
  Network& network;
  Log& log;
  Clients& clients;
};

}  // namespace saekin::server::replication
