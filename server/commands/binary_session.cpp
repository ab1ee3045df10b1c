#include "server/commands/binary_session.h"

#include <algorithm>
#include <optional>

#include "server/commands/binary_handlers.h"

namespace saekin::server {
namespace {

using protocol::binary::Command;
using protocol::binary::Request;
using protocol::binary::Status;
using protocol::binary::Verdict;

// Parses requests up to and including the first that is not valid.
void fill_batch(std::string_view input, const storage::Store& store, Batch& batch) {
  batch.size = 0;
  while (batch.size < Batch::size_max && !input.empty()) {
    Request& request = batch.requests[batch.size];
    storage::Key& key = batch.keys[batch.size];
    ++batch.size;
    request = protocol::binary::parse_request(input, store.item_bytes_max());
    key = store.key(request.frame.key);
    if (request.verdict != Verdict::valid) {
      break;
    }
    input.remove_prefix(request.frame_bytes);
  }
  store.prefetch({batch.keys.data(), batch.size});
}

// Answers a frame after which the stream cannot go on, and says what was wrong with it.
std::string_view reject(const Request& request, protocol::Buffer& output) {
  if (request.verdict == Verdict::wrong_shape) {
    write_error(output, request.frame, Status::invalid_arguments);
    return "its extras, key or value do not suit its opcode";
  }
  if (request.verdict == Verdict::wrong_lengths) {
    write_error(output, request.frame, Status::unknown_command);
    return "its key and extras are longer than its body";
  }
  return "it is not in the binary protocol";
}

}  // namespace

Progress BinarySession::serve(std::string_view input, Batch& batch, Commands& commands,
                              protocol::Buffer& output) {
  size_t position = bytes_to_skip_;
  const auto pause = [&](Pause reason, std::string_view complaint = {}) {
    const size_t consumed_bytes = std::min(position, input.size());
    bytes_to_skip_ = position - consumed_bytes;
    return Progress{consumed_bytes, reason, complaint};
  };

  while (position < input.size()) {
    fill_batch(input.substr(position), commands.store(), batch);
    for (size_t index = 0; index < batch.size; ++index) {
      const Request& request = batch.requests[index];
      if (request.verdict == Verdict::incomplete) {
        return pause(Pause::needs_input);
      }
      if (output.size() >= output_bytes_per_turn) {
        return pause(Pause::output_full);
      }
      if (breaks_stream(request.verdict)) {
        return pause(Pause::finished, reject(request, output));
      }
      handle_binary_request(request, batch.keys[index], commands, output);
      position += request.frame_bytes;
      if (request.command == Command::quit) {
        return pause(Pause::finished);
      }
    }
  }
  return pause(Pause::needs_input);
}

}  // namespace saekin::server
