#include "server/dialects/text/exchange.h"

#include <algorithm>

namespace saekin::server {

// Clients recognise memcached's errors by their first words, so a rule's explanation follows those.
bool TextExchange::reply_if_error(storage::Outcome outcome, const storage::Refusal& refusal) const {
  namespace errors = protocol::text::errors;
  switch (outcome) {
    case storage::Outcome::too_large:
      reply(errors::too_large, refusal ? "; " + refusal.explain() : "");
      return true;
    case storage::Outcome::not_a_number:
      reply(errors::not_a_number);
      return true;
    case storage::Outcome::no_memory:
      reply(errors::no_memory);
      return true;
    case storage::Outcome::disk_full:
    case storage::Outcome::locked:
      reply("SERVER_ERROR ", refusal.explain());
      return true;
    case storage::Outcome::invalid:
    case storage::Outcome::denied:
      reply("CLIENT_ERROR ", refusal.explain());
      return true;
    default:
      return false;
  }
}

bool TextExchange::refuse_unless_administrator(Duty duty) const {
  const bool is_refused = !context.executor.may_administer(duty);
  if (is_refused) {
    reply("CLIENT_ERROR ", storage::causes::administration_denied.words);
  }
  return is_refused;
}

void write_as_one_line(protocol::Buffer& output, std::string_view heading, std::string words) {
  std::ranges::replace_if(
      words, [](unsigned char byte) { return byte < ' '; }, ' ');
  protocol::text::write_line(output, heading, ' ', words);
}

}  // namespace saekin::server
