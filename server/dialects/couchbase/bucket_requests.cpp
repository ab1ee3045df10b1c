#include "server/dialects/couchbase/bucket_requests.h"

#include "server/dialects/couchbase/scan_requests.h"

namespace saekin::server::couchbase {
namespace {

using protocol::pack_big_endian;

// The reply waits for a sync, so it can say that every write is persisted.
void observe_sequence(const Exchange& exchange) {
  const auto& [request, client, context, output] = exchange;
  const uint64_t uuid = context.bucket.uuid();
  if (request.value != pack_big_endian(uuid)) {
    return exchange.fail({Status::not_found, "the token is from an earlier run of the server"});
  }
  context.executor.require_full_sync();
  constexpr uint8_t without_failover = 0;
  const uint64_t last = exchange.last_sequence_number();
  exchange.reply({.value = pack_big_endian(without_failover, request.vbucket, uuid, last, last)});
}

// An empty part of the name stands for the default. Older SDKs send the name as the key.
void send_collection_id(const Exchange& exchange) {
  const Request& request = exchange.request;
  const std::string_view text = request.value.empty() ? request.key : request.value;
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) {
    return exchange.fail({Status::invalid_arguments, "the name must be scope.collection"});
  }
  const auto or_default = [](std::string_view part) {
    return std::string(part.empty() ? storage::default_name : part);
  };
  const storage::CollectionName name{or_default(text.substr(0, dot)),
                                     or_default(text.substr(dot + 1))};

  const storage::Collections& collections = exchange.context.executor.collections();
  if (const storage::Collection* const collection = collections.find(name)) {
    exchange.reply({.extras = pack_big_endian(collections.version(), collection->id)});
  } else {
    exchange.fail_by_manifest(collections.has_scope(name.scope) ? Status::unknown_collection
                                                                : Status::unknown_scope);
  }
}

}  // namespace

void handle_bucket_request(const Exchange& exchange) {
  Executor& executor = exchange.context.executor;
  const Command command = exchange.request.command;
  const bool scans = command == Command::create_scan || command == Command::continue_scan ||
                     command == Command::cancel_scan;
  if (scans && !executor.may_administer(Duty::inspect)) {
    return exchange.fail({Status::no_access, storage::causes::administration_denied.words});
  }
  switch (command) {
    case Command::get_manifest:
      executor.budget().spend_all();
      return exchange.reply({.value = executor.collections().describe(), .is_json = true});
    case Command::get_collection_id:
      return send_collection_id(exchange);
    case Command::create_scan:
      return create_scan(exchange);
    case Command::continue_scan:
      return continue_scan(exchange);
    case Command::cancel_scan:
      return cancel_scan(exchange);
    default:
      return observe_sequence(exchange);
  }
}

}  // namespace saekin::server::couchbase
