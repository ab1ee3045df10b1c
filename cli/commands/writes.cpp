#include <string>

#include "cli/commands/commands.h"
#include "cli/commands/expiry.h"
#include "cli/local/file.h"
#include "cli/remote/documents.h"
#include "client/errors.h"
#include "protocol/big_endian.h"
#include "protocol/binary/request.h"

namespace saekin::cli {
namespace {

// A script learns the outcome from the exit code.
void confirm_on_terminal(std::string_view word) {
  if (output_is_terminal()) {
    print_line(word);
  }
}

// The protocol reads a number above 30 days as a Unix time. A shorter lifetime is sent as it is, so
// that it does not depend on this machine's clock.
uint32_t lifetime_for(uint32_t ttl_seconds) {
  constexpr uint32_t relative_seconds_max = 30 * 24 * 60 * 60;
  return ttl_seconds <= relative_seconds_max ? ttl_seconds : expiry_after(ttl_seconds);
}

}  // namespace

ExitCode run(const Context& context, const Set& set) {
  if (!set.value) {
    context.require_readable(set.path);
  }
  const std::string value =
      set.value ? *set.value : read_whole_file(set.path, client::reply_bytes_max);
  const std::string extras = protocol::pack_big_endian(set.flags, lifetime_for(set.ttl_seconds));
  const Frame request{.opcode = set.adds ? Opcode::add : Opcode::set,
                      .extras = extras,
                      .key = set.key,
                      .value = value};
  Documents documents(context.server);
  require_success(documents.call(set.collection, request), set.key);
  confirm_on_terminal("stored");
  return ExitCode::success;
}

ExitCode run(const Context& context, const Delete& removal) {
  Documents documents(context.server);
  const Frame request{.opcode = Opcode::remove, .key = removal.key};
  require_success(documents.call(removal.collection, request), removal.key);
  confirm_on_terminal("deleted");
  return ExitCode::success;
}

ExitCode run(const Context& context, const Increment& increment) {
  const uint32_t lifetime = increment.initial ? 0 : protocol::binary::do_not_create;
  const std::string extras =
      protocol::pack_big_endian(increment.delta, increment.initial.value_or(0), lifetime);
  Documents documents(context.server);
  const Frame reply = documents.call(
      increment.collection, {.opcode = Opcode::increment, .extras = extras, .key = increment.key});
  require_success(reply, increment.key);
  if (reply.value.size() != sizeof(uint64_t)) {
    client::reject_reply(reply.value);
  }
  print_line(std::to_string(protocol::load_big_endian<uint64_t>(reply.value.data())));
  return ExitCode::success;
}

}  // namespace saekin::cli
