#include "server/dialects/text/meta_handlers.h"

#include "server/dialects/text/meta_exchange.h"

namespace saekin::server {
namespace {

using namespace protocol::text;
using storage::Direction;
using storage::Outcome;
using storage::UnixTime;
using storage::WriteMode;

// Flags act in order, so t reports the expiry as the flags before it have left it.
UnixTime expiry_seen_by_t(const MetaExchange& exchange, UnixTime before, UnixTime after,
                          bool created) {
  const MetaFlags& flags = exchange.flags();
  UnixTime expiry = created ? storage::never : before;
  if (after == expiry && exchange.key().is_declared()) {
    return expiry;  // Some rules ignore a lifetime.
  }
  for (const char letter : flags.letters().substr(0, flags.letters().find('t'))) {
    if (letter == 'T') {
      expiry = exchange.expiry_after(flags.lifetime);
    } else if (letter == 'N' && created) {
      expiry = exchange.expiry_after(flags.created_lifetime);
    }
  }
  return expiry;
}

void send_hit(const MetaExchange& exchange, const storage::Fetched& fetched) {
  const storage::Item& item = *fetched.item;
  protocol::Buffer& output = exchange.output;
  const uint64_t cas = item.shown_cas(exchange.context.executor.now());
  const bool sends_value = exchange.flags().has('v') && exchange.cas() != item.cas;
  if (sends_value) {
    write(output, "VA ", item.value_bytes());
  } else {
    write(output, "HD");
  }
  exchange.write_flags(
      {.cas = cas,
       .value_bytes = item.value_bytes(),
       .client_flags = item.flags(),
       .expiry = expiry_seen_by_t(exchange, fetched.expiry_before, item.expiry, fetched.created),
       .access = fetched.access_before});
  if (fetched.access_before.recache_won) {
    write(output, " Z");
  }
  if (item.access.stale) {
    write(output, " X");
  }
  if (fetched.won_recache) {
    write(output, " W");
  }
  write_line(output);
  if (sends_value) {
    exchange.send_value(fetched.item);
  }
}

void meta_get(const MetaExchange& exchange) {
  const MetaFlags& flags = exchange.flags();
  const storage::Fetch fetch{.counts_as_read = !flags.has('u'),
                             .may_win_recache = !exchange.context.executor.is_read_only_user(),
                             .wants_value = flags.has('v'),
                             .new_expiry = exchange.new_expiry(),
                             .expiry_if_created = exchange.expiry_if_created(),
                             .attributes = exchange.attributes(),
                             .recache_before = flags.recache_lifetime > 0
                                                   ? exchange.expiry_after(flags.recache_lifetime)
                                                   : 0,
                             .recaches_by_new_expiry = flags.has_in_order('T', 'R')};
  const storage::Fetched fetched = exchange.context.executor.fetch(exchange.key(), fetch);
  if (fetched.item) {
    send_hit(exchange, fetched);
  } else if (!exchange.reply_if_error(fetched.outcome, fetched.refusal) && !flags.has('q')) {
    write(exchange.output, "EN");
    exchange.write_flags({});
    write_line(exchange.output);
  }
}

std::optional<WriteMode> write_mode_of(const MetaFlags& flags) {
  if (!flags.has('M') || flags.mode == "S") {
    return WriteMode::set;
  }
  if (flags.mode == "E") {
    return WriteMode::add;
  }
  if (flags.mode == "R") {
    return WriteMode::replace;
  }
  if (flags.mode == "A") {
    return WriteMode::append;
  }
  return flags.mode == "P" ? std::optional(WriteMode::prepend) : std::nullopt;
}

storage::Write write_of(const MetaExchange& exchange, WriteMode mode) {
  const MetaFlags& flags = exchange.flags();
  const bool creates = is_concatenation(mode) && flags.has('N');
  const int32_t lifetime = creates ? flags.created_lifetime : flags.lifetime;
  // As in memcached, an add ignores the CAS, and an append or prepend ignores a CAS of 0.
  const bool ignores_cas = mode == WriteMode::add || (is_concatenation(mode) && flags.cas == 0);
  return {.mode = mode,
          .contents = {exchange.request.data, flags.client_flags, exchange.expiry_after(lifetime)},
          .cas = ignores_cas ? std::nullopt : exchange.cas(),
          .accepts_old_cas = flags.has('I'),
          .creates = creates,
          .attributes = exchange.attributes()};
}

void meta_set(const MetaExchange& exchange) {
  const std::optional<WriteMode> mode = write_mode_of(exchange.flags());
  if (!mode) {
    return exchange.reply("CLIENT_ERROR invalid mode for ms M token");
  }
  const auto& [request, context, output] = static_cast<const TextExchange&>(exchange);
  const storage::Write write = write_of(exchange, *mode);
  if (request.verdict == Verdict::oversized ||
      !context.executor.fits(exchange.key(), request.data.size(), write.contents.flags)) {
    // In the meta protocol, an oversized replace removes the old value, just as a set does.
    const WriteMode refused_as = mode == WriteMode::replace ? WriteMode::set : *mode;
    return exchange.answer(context.executor.refuse_oversized(exchange.key(), {refused_as}));
  }

  const storage::Result result = context.executor.write(exchange.key(), write);
  if (result.outcome == Outcome::ok) {
    return exchange.answer(result, {.cas = result.cas, .value_bytes = result.value_bytes});
  }
  const bool is_unmet_replace = result.outcome == Outcome::not_found && !write.cas;
  exchange.answer(is_unmet_replace ? storage::Result{Outcome::not_stored} : result, {.cas = 0});
}

void answer_delete(const MetaExchange& exchange, const storage::Result& result) {
  if (result.outcome == Outcome::cas_differs) {
    exchange.context.counters.add(Counter::delete_misses);  // memcached counts this only for md.
  }
  exchange.answer(result);
}

void meta_delete(const MetaExchange& exchange) {
  const MetaFlags& flags = exchange.flags();
  Executor& executor = exchange.context.executor;
  const bool has_forbidden_cas = flags.has('E') && !exchange.key().allows_attributes();
  if (!flags.has('I') && !flags.has('x') && !has_forbidden_cas) {
    return answer_delete(exchange, executor.remove(exchange.key(), exchange.cas()));
  }
  storage::Invalidate invalidate{.empties_value = flags.has('x'),
                                 .new_expiry = exchange.new_expiry(),
                                 .cas = exchange.cas(),
                                 .attributes = exchange.attributes()};
  invalidate.attributes.stale = flags.has('I');
  answer_delete(exchange, executor.invalidate(exchange.key(), invalidate));
}

std::optional<Direction> direction_of(const MetaFlags& flags) {
  if (!flags.has('M') || flags.mode == "I" || flags.mode == "+") {
    return Direction::up;
  }
  return flags.mode == "D" || flags.mode == "-" ? std::optional(Direction::down) : std::nullopt;
}

void meta_arithmetic(const MetaExchange& exchange) {
  const MetaFlags& flags = exchange.flags();
  const std::optional<Direction> direction = direction_of(flags);
  if (!direction) {
    return exchange.reply("CLIENT_ERROR invalid mode for ma M token");
  }
  const storage::Count count{
      .direction = *direction,
      .delta = flags.delta,
      .initial = flags.has('N') ? std::optional(flags.initial) : std::nullopt,
      .expiry = exchange.expiry_if_created().value_or(storage::never),
      .cas = flags.cas != 0 ? exchange.cas() : std::nullopt,
      .new_expiry = exchange.new_expiry(),
      .attributes = exchange.attributes()};
  const storage::Result result = exchange.context.executor.count(exchange.key(), count);
  if (result.outcome != Outcome::ok) {
    return exchange.answer(result);
  }
  const MetaFacts facts{
      .cas = result.cas,
      .expiry = expiry_seen_by_t(exchange, result.expiry_before, result.expiry, result.created)};
  if (!flags.has('v') || flags.has('q')) {
    return exchange.answer(result, facts);
  }
  write(exchange.output, "VA ", result.value_bytes);
  exchange.write_flags(facts);
  write_line(exchange.output, line_end, result.number);
}

void meta_debug(const MetaExchange& exchange) {
  const auto& [request, context, output] = static_cast<const TextExchange&>(exchange);
  context.counters.add(Counter::cmd_meta);
  const storage::LockedItem item = context.executor.peek(exchange.key());
  if (!item) {
    const storage::Refusal refusal = item.refusal();
    return refusal ? exchange.reply("CLIENT_ERROR ", refusal.explain()) : exchange.reply("EN");
  }
  const UnixTime now = context.executor.now();
  write(output, "ME ");
  write_stored_key(output, exchange.key().bytes, item->access);
  write_line(output, " exp=", lifetime_left(item->expiry, now),
             " la=", item->access.idle_seconds(now), " cas=", item->shown_cas(now),
             " fetch=", item->access.fetched ? "yes" : "no", " cls=", item_class,
             " size=", item->total_bytes());
}

}  // namespace

void handle_meta(const TextExchange& text_exchange, const storage::Key& key) {
  const MetaExchange exchange(text_exchange, key);
  if (!exchange.error().empty()) {
    return exchange.reply(exchange.error());
  }
  switch (exchange.request.command) {
    case Command::meta_get:
      return meta_get(exchange);
    case Command::meta_set:
      return meta_set(exchange);
    case Command::meta_delete:
      return meta_delete(exchange);
    case Command::meta_arithmetic:
      return meta_arithmetic(exchange);
    default:
      return meta_debug(exchange);
  }
}

}  // namespace saekin::server
