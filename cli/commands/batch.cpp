#include <random>
#include <string>

#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/local/file.h"
#include "cli/local/value_printer.h"
#include "cli/remote/documents.h"
#include "cli/remote/server_rules.h"
#include "client/errors.h"

namespace saekin::cli {
namespace {

std::string prefix_of_batches(const Server& server) {
  const ServerRules rules = ServerRules::fetch(server.target);
  if (rules.unknown_because()) {
    throw Failure(ExitCode::refused, "the server's rules are not known (" +
                                         *rules.unknown_because() + "), so give --prefix");
  }
  if (rules.table().schema().batches.empty()) {
    throw Failure(ExitCode::refused,
                  R"(the server's rules need a line such as batches = "batch::")");
  }
  return rules.table().schema().batches;
}

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

ExitCode send_batch(const Context& context, const std::string& key, std::string_view steps) {
  Documents documents(context.server);
  const std::string no_flags_or_expiry(2 * sizeof(uint32_t), '\0');
  const Frame reply = documents.call(
      "", {.opcode = Opcode::set, .extras = no_flags_or_expiry, .key = key, .value = steps});
  const bool is_accepted = reply.status == Status::success;
  std::string refusal = is_accepted ? "" : explain(reply);

  // After a refusal, a result that reports a success is from an earlier batch with this token.
  const std::string result = documents.get("", key).value_or("");
  if (result.starts_with(is_accepted ? R"({"ok":true)" : R"({"ok":false)")) {
    print_value(result);
    context.end_value();
    refusal = "its result says why";
  } else if (is_accepted && result == steps) {
    documents.call("", {.opcode = Opcode::remove, .key = key});
    throw Failure(ExitCode::refused, "the batch has not run, because no rule declares its prefix");
  } else if (is_accepted) {
    tell("the batch has run, but the server no longer has its result");
  }
  if (!is_accepted) {
    throw Failure(ExitCode::refused, "the batch has changed nothing: " + refusal);
  }
  return ExitCode::success;
}

}  // namespace

ExitCode run(const Context& context, const RunBatch& batch) {
  context.require_readable(batch.steps);
  const std::string steps = batch.steps.starts_with('{')
                                ? batch.steps
                                : read_whole_file(batch.steps, client::reply_bytes_max);
  const std::string prefix =
      batch.prefix.empty() ? prefix_of_batches(context.server) : batch.prefix;
  const std::string token = batch.token.empty() ? random_token() : batch.token;
  try {
    return send_batch(context, prefix + token, without_byte_order_mark(steps));
  } catch (const client::ConnectionError& error) {
    throw client::ConnectionError(fmt::format(
        "{}. The batch may have run. For a minute, it is safe to send it again with --token {}",
        error.what(), token));
  }
}

}  // namespace saekin::cli
