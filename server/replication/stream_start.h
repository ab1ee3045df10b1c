#pragma once

#include <optional>

#include "server/replication/ports.h"

namespace saekin::server::replication {

// Returns the position up to which a follower's journal is the same as the leader's, if a stream
// can start there. Otherwise the follower needs a full copy.
std::optional<Position> find_stream_start(const Hello& follower, const Log::Summary& leader,
                                          Position leader_end);

}  // namespace saekin::server::replication
