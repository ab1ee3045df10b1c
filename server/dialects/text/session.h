#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "protocol/buffer.h"
#include "protocol/text/request.h"
#include "server/dialects/context.h"
#include "server/dialects/text/exchange.h"
#include "server/dialects/text/key_listing.h"
#include "server/dialects/turn.h"

namespace saekin::server {

// A Session in the text and meta protocols.
class TextSession {
 public:
  using Requests = Batch<protocol::text::Request>;

  // Until it is admitted, a client may only log in.
  explicit TextSession(bool admitted) : admitted_(admitted) {}

  Progress serve(std::string_view input, Requests& batch, Context& context,
                 protocol::Buffer& output);

 private:
  void fill_batch(std::string_view input, const storage::Store& store, Requests& batch) const;
  // Returns why the turn must end, if it must.
  std::optional<Progress> run(const TextExchange& exchange, const storage::Key& key);
  std::optional<Progress> run_before_login(const TextExchange& exchange);
  void dispatch(const TextExchange& exchange, const storage::Key& key);

  size_t bytes_to_skip_ = 0;  // the rest of a store that was answered before it had all arrived
  protocol::text::Carry carry_;
  storage::Refusal gat_refusal_;
  std::optional<KeyListing> listing_;  // no request is run until it has ended
  bool admitted_;
};

}  // namespace saekin::server
