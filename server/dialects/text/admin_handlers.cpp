#include "server/dialects/text/admin_handlers.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include <spdlog/spdlog.h>

#include "protocol/text/words.h"
#include "server/dialects/text/key_listing.h"
#include "server/setup/logging.h"
#include "storage/base/unicode.h"

namespace saekin::server {
namespace {

using namespace protocol::text;

// Tools ask for each of memcached's slab classes in turn, until one is refused.
constexpr uint32_t class_count = 64;
constexpr size_t memlimit_mebibytes_min = 8;

std::unique_ptr<LongReply> cachedump(const TextExchange& exchange, Words words) {
  const std::string_view class_word = words.take();
  const std::string_view limit_word = words.take();
  const auto class_number = to_number<uint32_t>(class_word);
  const auto limit = to_number<uint64_t>(limit_word);
  if (!exchange.context.options.allows_listing) {
    exchange.reply("CLIENT_ERROR stats cachedump not allowed");
  } else if (limit_word.empty()) {
    exchange.reply("CLIENT_ERROR bad command line");
  } else if (!class_number || !limit) {
    exchange.reply(errors::bad_format);
  } else if (*class_number >= class_count) {
    exchange.reply("CLIENT_ERROR Illegal slab id");
  } else if (class_number != item_class) {
    exchange.reply("END");
  } else {
    return std::make_unique<KeyListing>(KeyListing::Format::cachedump,
                                        *limit != 0 ? *limit : KeyListing::no_limit);
  }
  return nullptr;
}

// Returns whether `all`, `hash` or a list of classes such as 1,2,3 includes the items' class.
// Returns nothing if the text is none of those.
std::optional<bool> includes_items(std::string_view classes) {
  if (classes == "all" || classes == "hash") {
    return true;
  }
  bool included = false;
  for (size_t start = 0; start <= classes.size();) {
    const size_t comma = std::min(classes.find(',', start), classes.size());
    const auto number = to_number<uint32_t>(classes.substr(start, comma - start));
    if (!number || *number == 0 || *number >= class_count) {
      return std::nullopt;
    }
    included = included || number == item_class;
    start = comma + 1;
  }
  return included;
}

std::string name_of_client(const TextExchange& exchange) {
  const std::string& user = exchange.context.executor.principal().user;
  return user.empty() ? "a client" : "a client logged in as " + storage::quote(user);
}

}  // namespace

void handle_flush_all(const TextExchange& exchange) {
  const auto& [request, context, output] = exchange;
  if (!context.options.allows_flush) {
    context.counters.add(Counter::cmd_flush);
    return exchange.reply("CLIENT_ERROR flush_all not allowed");
  }
  const storage::Result result = context.executor.flush(
      request.lifetime == 0 ? context.executor.now() : exchange.expiry_after(request.lifetime));
  if (!exchange.reply_if_error(result.outcome, result.refusal)) {
    exchange.reply("OK");
  }
}

void handle_verbosity(const TextExchange& exchange) {
  if (exchange.refuse_unless_administrator(Duty::change)) {
    return;
  }
  set_verbosity(exchange.request.number);
  exchange.reply("OK");
}

void handle_cache_memlimit(const TextExchange& exchange) {
  if (exchange.refuse_unless_administrator(Duty::change)) {
    return;
  }
  if (exchange.context.options.cluster.is_enabled()) {  // Every node must hold the same data.
    return exchange.reply("MEMLIMIT_ADJUST_FAILED in a cluster, restart each node with a new -m");
  }
  Executor& executor = exchange.context.executor;
  const Executor::MemoryRange range = executor.memory_range();
  const size_t wanted = exchange.request.number;
  const size_t least =
      std::max(memlimit_mebibytes_min, (range.least_bytes + mebibyte - 1) / mebibyte);
  const size_t most = range.most_bytes / mebibyte;
  if (wanted < least) {
    return exchange.reply("MEMLIMIT_TOO_SMALL cannot set maxbytes to less than ", least, 'm');
  }
  if (wanted > most) {
    return exchange.reply("MEMLIMIT_ADJUST_FAILED cannot set maxbytes to more than ", most, 'm');
  }
  try {
    executor.set_memory_bytes(wanted * mebibyte);
  } catch (const std::system_error& error) {
    return exchange.reply("MEMLIMIT_ADJUST_FAILED ", error.what());
  }
  spdlog::info("{} has set the memory limit to {} MiB", name_of_client(exchange), wanted);
  exchange.reply("OK");
}

void handle_refresh_certs(const TextExchange& exchange) {
  if (exchange.refuse_unless_administrator(Duty::change)) {
    return;
  }
  Context& context = exchange.context;
  if (!context.options.tls.enabled) {
    exchange.reply("ERROR TLS is not enabled");
  } else if (context.credentials.reload_certificates()) {
    exchange.reply("OK");
  } else {
    exchange.reply("SERVER_ERROR the old certificates stay; the log says why");
  }
}

void handle_shutdown(const TextExchange& exchange) {
  if (exchange.refuse_unless_administrator(Duty::change)) {
    return;
  }
  if (!exchange.context.options.allows_shutdown) {
    return exchange.reply("ERROR: shutdown not enabled");
  }
  if (exchange.context.executor.access() != Access::full) {
    return exchange.reply("ERROR: shutdown is not relayed, and is not taken on the replica port");
  }
  spdlog::info("{} has asked for a shutdown", name_of_client(exchange));
  kill(getpid(), SIGTERM);
}

std::unique_ptr<LongReply> handle_stats(const TextExchange& exchange) {
  Words words(exchange.request.arguments);
  const std::string_view group = words.take();
  if (group == "cachedump") {
    return exchange.refuse_unless_administrator(Duty::inspect) ? nullptr
                                                               : cachedump(exchange, words);
  }
  if (const storage::Cause* const cause = exchange.context.cause_to_refuse_stats(group)) {
    exchange.reply("CLIENT_ERROR ", cause->words);
    return nullptr;
  }
  const auto stats = exchange.context.statistics.report(group);
  if (!stats) {
    exchange.reply(errors::unknown_command);
    return nullptr;
  }
  for (const auto& [name, value] : *stats) {
    exchange.reply("STAT ", name, ' ', value);
  }
  exchange.reply(group == "reset" ? "RESET" : "END");
  return nullptr;
}

std::unique_ptr<LongReply> handle_lru_crawler(const TextExchange& exchange) {
  if (exchange.refuse_unless_administrator(Duty::inspect)) {
    return nullptr;
  }
  Words words(exchange.request.arguments);
  const std::string_view action = words.take();
  const std::string_view classes = words.take();
  const std::optional<bool> has_items = includes_items(classes);
  const bool lists = action == "metadump" || action == "mgdump";
  if ((!lists && action != "crawl") || classes.empty()) {
    exchange.reply(errors::unknown_command);
  } else if (!has_items.has_value()) {
    exchange.reply("BADCLASS invalid class id");
  } else if (!lists) {
    exchange.reply("OK");  // The search for expired items already runs every second.
  } else if (!exchange.context.options.allows_listing) {
    exchange.reply("ERROR ", action, " not allowed");
  } else if (action == "mgdump") {
    exchange.reply("OK");
    return std::make_unique<KeyListing>(KeyListing::Format::mgdump,
                                        *has_items ? KeyListing::no_limit : 0);
  } else {
    return std::make_unique<KeyListing>(KeyListing::Format::metadump,
                                        *has_items ? KeyListing::no_limit : 0);
  }
  return nullptr;
}

}  // namespace saekin::server
