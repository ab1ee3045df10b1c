#include "server/dialects/text/classic_handlers.h"

namespace saekin::server {
namespace {

using namespace protocol::text;
using namespace std::string_view_literals;
using storage::Outcome;

std::string_view reply_to_store(Outcome outcome, bool is_cas) {
  switch (outcome) {
    case Outcome::ok:
      return "STORED";
    case Outcome::not_found:
      return is_cas ? "NOT_FOUND" : "NOT_STORED";
    case Outcome::cas_differs:
      return "EXISTS";
    case Outcome::locked:
      return is_cas ? "EXISTS" : "NOT_STORED";
    default:
      return "NOT_STORED";
  }
}

[[gnu::flatten]] void send_item(const TextExchange& exchange, const storage::LockedItem& item) {
  const auto& [request, context, output] = exchange;
  write(output, "VALUE "sv, request.key, ' ', item->flags(), ' ', item->value_bytes());
  if (request.command == Command::gets || request.command == Command::gats) {
    write(output, ' ', item->shown_cas(context.executor.now()));
  }
  write_line(output);
  exchange.send_value(item);
}

// If one of the keys was refused, the error takes the place of END.
void end_if_last_key(const TextExchange& exchange, storage::Refusal& refusal) {
  if (exchange.request.has_more_keys()) {
    return;
  }
  if (!refusal || !exchange.reply_if_error(refusal.cause->outcome, refusal)) {
    write_line(exchange.output, "END"sv);
  }
  refusal = {};
}

}  // namespace

void handle_get(const TextExchange& exchange, const storage::Key& key, storage::Refusal& refusal) {
  if (const storage::LockedItem item = exchange.context.executor.get(key)) {
    send_item(exchange, item);
  } else if (item.refusal()) {
    refusal = item.refusal();
  }
  end_if_last_key(exchange, refusal);
}

void handle_gat(const TextExchange& exchange, const storage::Key& key, storage::Refusal& refusal) {
  const auto& [request, context, output] = exchange;
  if (!key.bytes.empty() && !refusal) {  // A gat may have no key at all.
    const storage::Fetched fetched =
        context.executor.touch(key, exchange.expiry_after(request.lifetime), true);
    refusal = fetched.refusal;
    if (fetched.item) {
      send_item(exchange, fetched.item);
    }
  }
  end_if_last_key(exchange, refusal);
}

void handle_store(const TextExchange& exchange, const storage::Key& key, storage::WriteMode mode) {
  const auto& [request, context, output] = exchange;
  const bool is_cas = request.command == Command::cas;
  const storage::Write write{
      .mode = mode,
      .contents = {request.data, request.client_flags, exchange.expiry_after(request.lifetime)},
      .cas = is_cas ? std::optional(request.number) : std::nullopt};
  const storage::Result result = request.verdict == Verdict::oversized
                                     ? context.executor.refuse_oversized(key, write)
                                     : context.executor.write(key, write);
  if (!exchange.reply_if_error_except_lock(result)) {
    exchange.reply(reply_to_store(result.outcome, is_cas));
  }
}

void handle_delete(const TextExchange& exchange, const storage::Key& key) {
  const storage::Result result = exchange.context.executor.remove(key, std::nullopt);
  if (result.outcome == Outcome::conflict) {
    exchange.reply("NOT_STORED"sv);  // NOT_FOUND would tell the client that the item is gone.
  } else if (!exchange.reply_if_error(result.outcome, result.refusal)) {
    exchange.reply(result.outcome == Outcome::ok ? "DELETED"sv : "NOT_FOUND"sv);
  }
}

void handle_count(const TextExchange& exchange, const storage::Key& key,
                  storage::Direction direction) {
  const storage::Result result =
      exchange.context.executor.count(key, {direction, exchange.request.number});
  if (result.outcome == Outcome::ok) {
    exchange.reply(result.number);
  } else if (!exchange.reply_if_error(result.outcome, result.refusal)) {
    exchange.reply("NOT_FOUND");
  }
}

void handle_touch(const TextExchange& exchange, const storage::Key& key) {
  const storage::UnixTime expiry = exchange.expiry_after(exchange.request.lifetime);
  const storage::Fetched fetched = exchange.context.executor.touch(key, expiry, false);
  if (!exchange.reply_if_error(fetched.outcome, fetched.refusal)) {
    exchange.reply(fetched.item ? "TOUCHED"sv : "NOT_FOUND"sv);
  }
}

}  // namespace saekin::server
