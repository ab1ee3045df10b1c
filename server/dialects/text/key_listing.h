#pragma once

#include <cstdint>
#include <limits>

#include "server/dialects/text/long_reply.h"

namespace saekin::server {

// A reply that lists the keys, in one of memcached's formats.
class KeyListing final : public LongReply {
 public:
  enum class Format : uint8_t { cachedump, metadump, mgdump };
  static constexpr uint64_t no_limit = std::numeric_limits<uint64_t>::max();

  explicit KeyListing(Format format, uint64_t keys_max = no_limit)
      : format_(format), keys_left_(keys_max) {}

  bool write_slice(Executor& executor, protocol::Buffer& output) override;

 private:
  void write_key(const storage::Item& item, const storage::Clock& clock,
                 protocol::Buffer& output) const;

  Format format_;
  uint64_t keys_left_;
  storage::Cursor cursor_;
};

}  // namespace saekin::server
