#include "server/dialects/binary/session.h"

#include "protocol/couchbase/codes.h"
#include "server/dialects/binary/handlers.h"
#include "server/dialects/login.h"

namespace saekin::server {
namespace {

using protocol::binary::Command;
using protocol::binary::Request;
using protocol::binary::Status;
using protocol::binary::Verdict;

bool is_login(const Request& request) {
  return request.command == Command::sasl_auth || request.command == Command::sasl_step;
}

bool is_hello(const Request& request) {
  return request.verdict == Verdict::unknown_opcode &&
         static_cast<uint8_t>(request.frame.opcode) ==
             static_cast<uint8_t>(protocol::couchbase::Opcode::hello);
}

// Answers a frame after which the stream cannot go on, and says what was wrong with it.
std::string_view reject(const Request& request, protocol::Buffer& output) {
  switch (request.verdict) {
    case Verdict::wrong_shape:
      write_error(output, request.frame, Status::invalid_arguments);
      return "its extras, key or value do not suit its opcode";
    case Verdict::wrong_lengths:
      write_error(output, request.frame, Status::unknown_command);
      return "its key and extras are longer than its body";
    case Verdict::wrong_magic:
      return "it is not in the binary protocol";
    default:
      write_error(output, request.frame, Status::auth_failure);
      return "it needs a login";
  }
}

}  // namespace

Progress BinarySession::serve(std::string_view input, Requests& batch, Context& context,
                              protocol::Buffer& output) {
  size_t position = skipper_.start();
  const auto pause = [&](Pause reason, std::string_view complaint = {}) {
    return Progress{skipper_.stop_at(position, input), reason, complaint};
  };

  while (position < input.size()) {
    fill_batch(input.substr(position), context.store, batch);
    for (size_t index = 0; index < batch.size; ++index) {
      const Request& request = batch.requests[index];
      if (request.verdict == Verdict::incomplete) {
        return pause(Pause::needs_input);
      }
      if (is_hello(request)) {
        has_met_hello_ = true;
        return pause(Pause::turn_over);
      }
      if (is_turn_over(position, output.size(), context)) {
        return pause(Pause::turn_over);
      }
      if (!may_run(request)) {
        return pause(Pause::finished, reject(request, output));
      }
      if (is_login(request) && context.credentials.requires_login()) {
        admitted_ = handle_binary_login(request, context, output);
      } else {
        handle_binary_request(request, batch.keys[index], context, output);
      }
      position += request.frame_bytes;
      if (request.command == Command::quit) {
        return pause(Pause::finished);
      }
    }
  }
  return pause(Pause::needs_input);
}

// Parses requests up to and including the first that is not valid, or that may change the limits.
[[gnu::flatten]] void BinarySession::fill_batch(std::string_view input, const storage::Store& store,
                                                Requests& batch) const {
  const size_t value_bytes_max = admitted_ ? store.item_bytes_max() : login_bytes_max;
  batch.size = 0;
  while (batch.size < Requests::size_max && !input.empty()) {
    Request& request = batch.requests[batch.size];
    storage::Key& key = batch.keys[batch.size];
    ++batch.size;
    request = protocol::binary::parse_request(input, value_bytes_max);
    key = store.key(request.frame.key);
    if (request.verdict != Verdict::valid || is_login(request)) {
      break;
    }
    input.remove_prefix(request.frame_bytes);
  }
  store.prefetch({batch.keys.data(), batch.size});
}

bool BinarySession::may_run(const Request& request) const {
  if (admitted_) {
    return !breaks_stream(request.verdict);
  }
  return request.verdict == Verdict::valid &&
         (is_login(request) || request.command == Command::sasl_list ||
          request.command == Command::version);
}

}  // namespace saekin::server
