#include "server/dialects/binary/dialect.h"

#include "protocol/couchbase/codes.h"
#include "server/dialects/binary/handlers.h"
#include "server/dialects/command_names.h"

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

bool may_run(const Request& request, const Principal& principal) {
  if (principal.is_admitted) {
    return !breaks_stream(request.verdict);
  }
  return request.verdict == Verdict::valid &&
         (is_login(request) || request.command == Command::sasl_list ||
          request.command == Command::version);
}

// Answers a frame that ends the connection, and returns what was wrong with it.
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

Request BinaryDialect::parse(std::string_view input, const Request* /*previous*/,
                             const Executor& executor) {
  const bool is_admitted = executor.principal().is_admitted;
  return protocol::binary::parse_request(input,
                                         is_admitted ? executor.item_bytes_max() : login_bytes_max);
}

std::string_view BinaryDialect::name_of(const Request& request) {
  return request.command == Command::flush ? "flush_all" : common_name_of(request.command);
}

bool BinaryDialect::is_incomplete(const Request& request) {
  return request.verdict == Verdict::incomplete;
}

bool BinaryDialect::allows_read_ahead(const Request& request) {
  return request.verdict == Verdict::valid && !is_login(request);
}

Served BinaryDialect::run(const Request& request, const storage::Key& key, Context& context,
                          protocol::Buffer& output) {
  if (is_incomplete(request)) {
    return {.pause = Pause::needs_input};
  }
  if (is_hello(request)) {
    has_met_hello_ = true;
    return {.pause = Pause::turn_over};
  }
  if (!may_run(request, context.executor.principal()) ||
      context.executor.access() == Access::map_only) {
    return {.pause = Pause::finished, .complaint = reject(request, output)};
  }
  if (is_login(request) && context.credentials.requires_login()) {
    handle_binary_login(request, context, output);
  } else {
    handle_binary_request(request, key, context, output);
  }
  if (request.command == Command::quit) {
    return {request.frame_bytes, Pause::finished};
  }
  return {request.frame_bytes};
}

}  // namespace saekin::server
