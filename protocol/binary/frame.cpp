#include "protocol/binary/frame.h"

namespace saekin::protocol::binary {

std::string_view message_of(Status status) {
  switch (status) {
    case Status::success:
      break;
    case Status::not_found:
      return "Not found";
    case Status::exists:
      return "Data exists for key.";
    case Status::too_large:
      return "Too large.";
    case Status::invalid_arguments:
      return "Invalid arguments";
    case Status::not_stored:
      return "Not stored.";
    case Status::not_a_number:
      return "Non-numeric server-side value for incr or decr";
    case Status::auth_failure:
      return "Auth failure.";
    case Status::unknown_command:
      return "Unknown command";
    case Status::out_of_memory:
      return "Out of memory allocating item";
  }
  return {};
}

void write_error(Buffer& output, const Frame& request, Status status) {
  Frame reply = reply_to(request);
  reply.status = status;
  reply.value = message_of(status);
  write_frame(output, reply);
}

}  // namespace saekin::protocol::binary
