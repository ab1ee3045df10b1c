#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/buffer.h"
#include "protocol/text/reply.h"
#include "protocol/text/request.h"
#include "server/dialects/context.h"
#include "storage/base/expiry.h"
#include "storage/engine/operations.h"

namespace saekin::server {

// One text request, with everything that is needed to run it and reply.
struct TextExchange {
  const protocol::text::Request& request;
  Context& context;
  protocol::Buffer& output;

  // As in memcached, noreply hides errors too.
  void reply(const auto&... parts) const {
    if (!request.noreply) {
      protocol::text::write_line(output, parts...);
    }
  }

  // If the outcome is an error in both the text and the meta protocol, replies and returns true.
  bool reply_if_error(storage::Outcome outcome, const storage::Refusal& refusal) const;
  // Does the same for a command that answers a locked item like a failed condition.
  bool reply_if_error_except_lock(const storage::Result& result) const {
    return result.outcome != storage::Outcome::locked &&
           reply_if_error(result.outcome, result.refusal);
  }

  // If the client lacks the right, replies and returns true.
  bool refuse_unless_administrator(Duty duty) const;

  void send_value(const storage::LockedItem& item) const {
    char* const space = output.extend(item->value_bytes());
    context.value_gap.place_value(item, space, output, context.executor);
    output.append(protocol::text::line_end);
  }

  // With a negative lifetime, the item expires at once.
  storage::UnixTime expiry_after(int32_t lifetime) const {
    const storage::Clock& clock = context.executor.clock();
    return lifetime < 0 ? clock.now() : clock.expiry_after(static_cast<uint32_t>(lifetime));
  }
};

// The words may hold any byte. Each control character becomes a space.
void write_as_one_line(protocol::Buffer& output, std::string_view heading, std::string words);

}  // namespace saekin::server
