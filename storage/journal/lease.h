#pragma once

#include <cstdint>
#include <optional>

#include "storage/base/expiry.h"
#include "storage/base/position.h"

namespace saekin::storage {

// The limit up to which a sequence may issue numbers. A power cut can lose the last numbers that
// were issued, so a limit above them is synced first, and the next start continues from that limit.
//
// A lease is renewed when half of it is used, and is sized to last a few seconds. The sync that
// runs each second therefore usually covers it before any reply has to wait. Not thread-safe.
class Lease {
 public:
  // Returns the new limit that must be journaled with `number`, or nothing if none is needed yet.
  std::optional<uint64_t> renewal_for(uint64_t number, UnixTime now) const;
  // Notes that a new limit has been journaled at this position.
  void renew(uint64_t limit, Position position, UnixTime now) noexcept;

  // Returns the position that must be synced before a reply may show `number`.
  Position position_covering(uint64_t number) const {
    return number < previous_.limit ? previous_.position : latest_.position;
  }
  // Returns nothing if no limit has been journaled in this run, or by a leader of the cluster.
  std::optional<uint64_t> limit() const {
    return latest_.limit != 0 ? std::optional(latest_.limit) : std::nullopt;
  }

  // An earlier leader may have issued any number up to its limit, so a new one goes on from there.
  void inherit() { floor_ = latest_.limit; }
  uint64_t floor() const { return floor_; }

 private:
  struct Grant {
    uint64_t limit = 0;
    Position position = 0;
  };

  static constexpr uint64_t length_min = 100;
  static constexpr uint64_t length_max = 10'000'000;

  uint64_t next_length(UnixTime now) const;

  Grant previous_;
  Grant latest_;
  uint64_t floor_ = 0;
  uint64_t length_ = length_min;
  uint64_t renew_from_ = 0;
  UnixTime renewed_at_ = 0;
};

}  // namespace saekin::storage
