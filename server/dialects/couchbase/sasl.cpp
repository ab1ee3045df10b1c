#include "server/dialects/couchbase/sasl.h"

#include <optional>
#include <string>

#include "protocol/sasl_plain.h"
#include "protocol/scram.h"
#include "server/dialects/turn.h"

namespace saekin::server::couchbase {
namespace {

std::optional<ScramHash> hash_of(std::string_view mechanism) {
  if (mechanism == "SCRAM-SHA512") {
    return ScramHash::sha512;
  }
  if (mechanism == "SCRAM-SHA256") {
    return ScramHash::sha256;
  }
  return mechanism == "SCRAM-SHA1" ? std::optional(ScramHash::sha1) : std::nullopt;
}

// A user who has the same name as the bucket need not select the bucket.
void accept_login(const Exchange& exchange, std::string_view user,
                  std::string_view last_message = {}) {
  exchange.client.has_bucket = user == exchange.context.bucket.name();
  exchange.reply({.value = last_message});
}

}  // namespace

void begin_login(const Exchange& exchange) {
  const auto& [request, client, context, output] = exchange;
  const std::optional<ScramHash> hash = hash_of(request.key);
  const bool is_short = request.value.size() <= login_bytes_max;
  const auto opening =
      hash && is_short ? protocol::parse_scram_opening(request.value) : std::nullopt;
  const auto plain =
      request.key == "PLAIN" ? protocol::parse_sasl_plain(request.value) : std::nullopt;
  client.login.reset();

  if (opening) {
    context.executor.log_out();
    client.login = std::make_unique<ScramLogin>(*hash, *opening);
    exchange.reply({.status = Status::auth_continue, .value = client.login->challenge()});
  } else if (!context.credentials.requires_login()) {
    accept_login(exchange, plain.value_or(protocol::Login()).user);
  } else if (context.executor.log_in(plain)) {
    accept_login(exchange, plain->user);
  } else {
    exchange.fail({Status::auth_failure});
  }
}

void continue_login(const Exchange& exchange) {
  const std::unique_ptr<ScramLogin> login = std::move(exchange.client.login);
  const auto answer = protocol::parse_scram_answer(exchange.request.value);
  if (login && !exchange.context.credentials.requires_login()) {
    return accept_login(exchange, login->user(), login->accept_unchecked());
  }
  std::optional<std::string> verdict;
  if (login && answer) {
    exchange.context.executor.budget().charge_scram_check();
    const auto users = exchange.context.credentials.users();
    verdict = login->verify(*answer, users->scram_keys(login->user(), login->hash()));
  }
  if (verdict) {
    exchange.context.executor.finish_login(login->user());
    accept_login(exchange, login->user(), *verdict);
  } else {
    exchange.context.executor.finish_login(std::nullopt);
    exchange.fail({Status::auth_failure});
  }
}

}  // namespace saekin::server::couchbase
