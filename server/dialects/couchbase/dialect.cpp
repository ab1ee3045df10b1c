#include "server/dialects/couchbase/dialect.h"

#include "server/dialects/command_names.h"
#include "server/dialects/couchbase/bucket_requests.h"
#include "server/dialects/couchbase/connecting.h"
#include "server/dialects/couchbase/documents.h"

namespace saekin::server {
namespace couchbase {
namespace {

RequestError error_in(const Exchange& exchange) {
  const auto& [request, client, context, output] = exchange;
  if (needs_login(request.command) && !context.executor.principal().is_admitted) {
    return {Status::no_access, "a login is needed"};
  }
  if (request.error) {
    return request.error;
  }
  if (needs_bucket(request.command) && !client.has_bucket) {
    return {Status::no_bucket, "no bucket is selected"};
  }
  const bool persists =
      request.durability > Durability::majority || request.command == Command::observe_sequence;
  if (persists && context.options.data_dir.empty()) {
    return {Status::durability_not_available, "nothing is persisted without --data-dir"};
  }
  return {};
}

// An SDK may ask any node about collections. A follower's answer can be a moment old, and the SDK
// asks again if the leader then refuses the id.
bool belongs_to_leader(const Request& request, const Context& context) {
  if (context.executor.access() != Access::map_only) {
    return false;
  }
  const bool is_about_collections =
      request.command == Command::get_collection_id || request.command == Command::get_manifest;
  return !is_about_collections || !context.cluster->is_ready_follower();
}

void run_request(const Exchange& exchange, const storage::Key& key) {
  const auto& [request, client, context, output] = exchange;
  if (const RequestError error = error_in(exchange)) {
    context.counters.add(Counter::store_too_large, error.status == Status::too_large ? 1 : 0);
    exchange.fail(error);
  } else if (!needs_bucket(request.command)) {
    handle_connection_request(exchange);
  } else if (request.vbucket >= Bucket::vbuckets || belongs_to_leader(request, context)) {
    exchange.reply({.status = Status::not_my_vbucket,
                    .value = context.bucket.cluster_config(client.listener_info, true),
                    .is_json = true});
  } else if (names_document(request.command)) {
    handle_document_request(exchange, key);
  } else {
    handle_bucket_request(exchange);
  }
}

}  // namespace
}  // namespace couchbase

CouchbaseDialect::Request CouchbaseDialect::parse(std::string_view input,
                                                  const Request* /*previous*/,
                                                  const Executor& executor) const {
  const bool is_admitted = executor.principal().is_admitted;
  return couchbase::parse_request(input, is_admitted ? executor.item_bytes_max() : login_bytes_max,
                                  client_.features.collections);
}

std::string_view CouchbaseDialect::name_of(const Request& request) {
  using couchbase::Command;
  switch (request.command) {
    case Command::get_and_lock:
      return "get_and_lock";
    case Command::lookup_in:
      return "lookup_in";
    case Command::mutate_in:
      return "mutate_in";
    case Command::continue_scan:
      return "scan";
    case Command::sasl_step:
      return "login";
    default:
      return common_name_of(request.command);
  }
}

bool CouchbaseDialect::is_incomplete(const Request& request) {
  return request.verdict == couchbase::Verdict::incomplete;
}

bool CouchbaseDialect::allows_read_ahead(const Request& request) {
  return request.verdict == couchbase::Verdict::valid && needs_login(request.command);
}

Served CouchbaseDialect::run(const Request& request, const storage::Key& key, Context& context,
                             protocol::Buffer& output) {
  if (is_incomplete(request)) {
    return {.pause = Pause::needs_input};
  }
  const couchbase::Exchange exchange{request, client_, context, output};
  if (request.verdict == couchbase::Verdict::broken) {
    if (request.error) {
      exchange.fail(request.error);
    }
    return {.pause = Pause::finished, .complaint = request.error.reason};
  }
  couchbase::run_request(exchange, key);
  return client_.is_finished ? Served{request.frame_bytes, Pause::finished}
                             : Served{request.frame_bytes};
}

}  // namespace saekin::server
