#include "server/dialects/text/dialect.h"

#include "protocol/text/syntax.h"
#include "server/dialects/text/admin_handlers.h"
#include "server/dialects/text/backup_reply.h"
#include "server/dialects/text/classic_handlers.h"
#include "server/dialects/text/dump.h"
#include "server/dialects/text/meta_handlers.h"
#include "server/dialects/text/rule_handlers.h"
#include "server/setup/version.h"

namespace saekin::server {
namespace {

using namespace protocol::text;
using storage::Direction;
using storage::WriteMode;

// The data is the user name, a space, and the password.
std::optional<protocol::Login> parse_login(std::string_view data) {
  const size_t space = data.find(' ');
  if (space == std::string_view::npos) {
    return std::nullopt;
  }
  return protocol::Login{.user = data.substr(0, space), .password = data.substr(space + 1)};
}

Served reject(const TextExchange& exchange) {
  const std::string_view error = exchange.request.error;
  if (!error.empty()) {
    write_line(exchange.output, error);
  }
  return {exchange.request.bytes, Pause::finished, error.empty() ? "it is HTTP" : error};
}

// Failures are sent even with noreply. Otherwise a client without a login would not notice that its
// writes are lost.
Served run_before_login(const TextExchange& exchange) {
  const auto& [request, context, output] = exchange;
  if (request.command == Command::set && request.verdict == Verdict::valid) {
    if (context.executor.log_in(parse_login(request.data))) {
      exchange.reply("STORED");
    } else {
      write_line(output, "CLIENT_ERROR authentication failure");
    }
  } else if (!request.has_more_keys()) {
    write_line(output, "CLIENT_ERROR unauthenticated");
  }
  if (request.bytes > line_bytes_max + login_bytes_max) {
    return {request.bytes, Pause::finished, "it needs a login"};
  }
  return {request.bytes};
}

}  // namespace

Request TextDialect::parse(std::string_view input, const Request* previous,
                           const Executor& executor) const {
  const Limits limits = executor.principal().is_admitted ? Limits{executor.item_bytes_max()}
                                                         : Limits{login_bytes_max, line_bytes_max};
  return parse_request(input, previous != nullptr ? previous->state : parser_state_, limits);
}

std::string_view TextDialect::name_of(const Request& request) {
  return protocol::text::name_of(request.command);
}

bool TextDialect::is_incomplete(const Request& request) {
  return request.verdict == Verdict::incomplete;
}

bool TextDialect::allows_read_ahead(const Request& request) {
  return request.verdict == Verdict::valid;
}

Served TextDialect::run(const Request& request, const storage::Key& key, Context& context,
                        protocol::Buffer& output) {
  const TextExchange exchange{request, context, output};
  parser_state_ = request.state;
  switch (request.verdict) {
    case Verdict::incomplete:
      return {request.bytes, Pause::needs_input};
    case Verdict::discarded:
      return {request.bytes};
    case Verdict::broken:
      return reject(exchange);
    default:
      break;
  }
  if (!context.executor.principal().is_admitted) {
    return run_before_login(exchange);
  }
  if (request.verdict == Verdict::refused) {
    exchange.reply(request.error);
    return {request.bytes};
  }
  if (request.command == Command::quit) {
    return {request.bytes, Pause::finished};
  }
  dispatch(exchange, key);
  return long_reply_ ? Served{request.bytes, Pause::turn_over} : Served{request.bytes};
}

bool TextDialect::continue_reply(Context& context, protocol::Buffer& output) {
  if (long_reply_ && !long_reply_->write_slice(context.executor, output)) {
    long_reply_.reset();
  }
  return long_reply_ != nullptr;
}

void TextDialect::dispatch(const TextExchange& exchange, const storage::Key& key) {
  switch (exchange.request.command) {
    case Command::get:
    case Command::gets:
      return handle_get(exchange, key, get_refusal_);
    case Command::gat:
    case Command::gats:
      return handle_gat(exchange, key, get_refusal_);
    case Command::set:
      return handle_store(exchange, key, WriteMode::set);
    case Command::add:
      return handle_store(exchange, key, WriteMode::add);
    case Command::replace:
    case Command::cas:
      return handle_store(exchange, key, WriteMode::replace);
    case Command::append:
      return handle_store(exchange, key, WriteMode::append);
    case Command::prepend:
      return handle_store(exchange, key, WriteMode::prepend);
    case Command::remove:
      return handle_delete(exchange, key);
    case Command::incr:
      return handle_count(exchange, key, Direction::up);
    case Command::decr:
      return handle_count(exchange, key, Direction::down);
    case Command::touch:
      return handle_touch(exchange, key);
    case Command::meta_get:
    case Command::meta_set:
    case Command::meta_delete:
    case Command::meta_arithmetic:
    case Command::meta_debug:
      return handle_meta(exchange, key);
    case Command::meta_noop:
      return exchange.reply("MN");
    case Command::version:
      return exchange.reply("VERSION ", memcached_version);
    case Command::flush_all:
      return handle_flush_all(exchange);
    case Command::verbosity:
      return handle_verbosity(exchange);
    case Command::cache_memlimit:
      return handle_cache_memlimit(exchange);
    case Command::refresh_certs:
      return handle_refresh_certs(exchange);
    case Command::shutdown:
      return handle_shutdown(exchange);
    case Command::stats:
      long_reply_ = handle_stats(exchange);
      return;
    case Command::lru_crawler:
      long_reply_ = handle_lru_crawler(exchange);
      return;
    case Command::dump:
      long_reply_ = handle_dump(exchange);
      return;
    case Command::backup:
      long_reply_ = handle_backup(exchange);
      return;
    case Command::rules:
      return handle_rules(exchange);
    case Command::quit:
    case Command::unknown:
      return;  // run() has already handled these.
  }
}

}  // namespace saekin::server
