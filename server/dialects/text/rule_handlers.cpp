#include "server/dialects/text/rule_handlers.h"

#include <array>
#include <optional>
#include <stdexcept>

#include <fmt/format.h>

#include "protocol/text/words.h"

namespace saekin::server {
namespace {

using namespace protocol::text;

constexpr std::string_view rules_usage =
    "CLIENT_ERROR usage: rules show | status | apply BYTES [dry-run] [drop] | reload [dry-run] "
    "[drop]";

void send_catalog(const TextExchange& exchange) {
  const std::string catalog = exchange.context.executor.catalog();
  exchange.reply("RULES ", catalog.size());
  exchange.reply(catalog);
  exchange.reply("END");
}

void send_list(const TextExchange& exchange, std::string_view name,
               const std::vector<std::string>& lines) {
  for (size_t index = 0; index < lines.size(); ++index) {
    write_as_one_line(exchange.output, fmt::format("STAT {}:{}", name, index), lines[index]);
  }
}

void send_status(const TextExchange& exchange) {
  constexpr auto state_names = std::to_array<std::string_view>(
      {"none", "building", "applied", "unchanged", "checked", "refused"});
  const storage::RuleChangeStatus status = exchange.context.executor.rule_change_status();
  exchange.reply("STAT id ", status.id);
  exchange.reply("STAT state ", state_names.at(static_cast<size_t>(status.state)));
  exchange.reply("STAT checked_items ", status.checked_items);
  exchange.reply("STAT total_items ", status.total_items);
  exchange.reply("STAT memory_bytes ", status.memory_bytes);
  exchange.reply("STAT violations ", status.violation_count);
  if (!status.reason.empty()) {
    write_as_one_line(exchange.output, "STAT reason", status.reason);
  }
  send_list(exchange, "added", status.added);
  send_list(exchange, "removed", status.removed);
  send_list(exchange, "violation", status.violations);
  exchange.reply("END");
}

std::optional<RuleRequests::Flags> flags_in(Words words) {
  RuleRequests::Flags flags;
  while (!words.empty()) {
    const std::string_view word = words.take();
    if (word != "dry-run" && word != "drop") {
      return std::nullopt;
    }
    (word == "drop" ? flags.may_drop_rules : flags.is_dry_run) = true;
  }
  return flags;
}

void request_change(const TextExchange& exchange, bool has_text, Words words) {
  const auto& [request, context, output] = exchange;
  const std::optional<RuleRequests::Flags> flags = flags_in(words);
  if (!flags) {
    return exchange.reply(rules_usage);
  }
  if (!context.executor.may_change()) {
    return exchange.reply("CLIENT_ERROR ", storage::causes::read_only.words);
  }
  if (request.verdict == Verdict::oversized) {
    return exchange.reply("CLIENT_ERROR the rules file is over the size limit (-I)");
  }
  context.executor.budget().spend_all();
  try {
    exchange.reply("OK ", has_text ? context.rule_requests.apply(request.data, *flags)
                                   : context.rule_requests.reload(*flags));
  } catch (const std::runtime_error& error) {
    write_as_one_line(output, "CLIENT_ERROR", error.what());
  }
}

}  // namespace

void handle_rules(const TextExchange& exchange) {
  Words words(exchange.request.arguments);
  const std::string_view action = words.take();
  if (action == "show" && words.empty()) {
    send_catalog(exchange);
  } else if (action == "status" && words.empty()) {
    if (!exchange.refuse_unless_administrator(Duty::inspect)) {
      send_status(exchange);
    }
  } else if (action != "apply" && action != "reload") {
    exchange.reply(rules_usage);
  } else if (!exchange.refuse_unless_administrator(Duty::change)) {
    if (action == "apply") {
      words.take();  // The parser has read the length.
    }
    request_change(exchange, action == "apply", words);
  }
}

}  // namespace saekin::server
