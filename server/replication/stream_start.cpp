#include "server/replication/stream_start.h"

#include <algorithm>

namespace saekin::server::replication {

// Each term has one leader, which only appends. Two journals that share a term are therefore the
// same until the first of them leaves it.
std::optional<Position> find_stream_start(const Hello& follower, const Log::Summary& leader,
                                          Position leader_end) {
  Position follower_term_end = follower.end;
  for (auto theirs = follower.terms.rbegin(); theirs != follower.terms.rend(); ++theirs) {
    if (auto ours = std::ranges::find(leader.terms, *theirs); ours != leader.terms.end()) {
      const Position leader_term_end = ++ours != leader.terms.end() ? ours->position : leader_end;
      const Position start = std::min(follower_term_end, leader_term_end);
      const bool is_reachable = start >= leader.first && start >= follower.cut_min;
      return is_reachable ? std::optional(start) : std::nullopt;
    }
    follower_term_end = theirs->position;
  }
  return std::nullopt;
}

}  // namespace saekin::server::replication
