#include "server/dialects/management/routes.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "storage/base/numbers.h"

namespace saekin::server::management {
namespace {

using protocol::http::Request;
using protocol::http::Response;
using protocol::http::Status;
using storage::CollectionFault;
using storage::CollectionName;
using storage::Collections;
using Segments = std::span<const std::string>;

Response success(std::string json) {
  return {Status::ok, std::move(json), "application/json"};
}

Response unsupported() {
  return error(Status::not_found, "Saekin has no such management call");
}

// The SDKs tell the first four faults apart by their wording.
Response refusal_for(CollectionFault fault, const CollectionName& name) {
  const std::string scope = fmt::format(R"(Scope with name "{}")", name.scope);
  const std::string collection =
      fmt::format(R"(Collection with name "{}" in scope "{}")", name.collection, name.scope);
  switch (fault) {
    case CollectionFault::scope_exists:
      return error(Status::bad_request, scope + " already exists");
    case CollectionFault::collection_exists:
      return error(Status::bad_request, collection + " already exists");
    case CollectionFault::no_scope:
      return error(Status::not_found, scope + " is not found");
    case CollectionFault::no_collection:
      return error(Status::not_found, collection + " is not found");
    case CollectionFault::bad_name:
      return error(Status::bad_request,
                   "a name is 1 to 251 of A-Z, a-z, 0-9, _, - and %, and cannot start with _ or %");
    case CollectionFault::too_many:
      return error(Status::bad_request, "there can be at most 1000 scopes and 1000 collections");
    case CollectionFault::is_default:
      return error(Status::bad_request, "the default scope and collection cannot be changed");
    case CollectionFault::is_declared:
      return error(Status::bad_request,
                   "a collection that --collections or the rules declare cannot be dropped");
    default:
      return error(Status::unavailable, "the disk is full");
  }
}

Response commit(const CollectionName& name, Executor& executor, auto change) {
  if (!executor.may_administer(Duty::change)) {
    return error(Status::forbidden, storage::causes::administration_denied.words);
  }
  if (!executor.may_change()) {
    return error(Status::forbidden, "this port is for reads only; write to the main port");
  }
  uint64_t version = 0;
  const CollectionFault fault = executor.change_collections([&](Collections& collections) {
    const CollectionFault result = change(collections);
    version = collections.version();
    return result;
  });
  return fault == CollectionFault::none ? success(fmt::format(R"({{"uid":"{:x}"}})", version))
                                        : refusal_for(fault, name);
}

// Creates a collection, or updates the one that `name` names.
Response put_collection(const Request& request, CollectionName name, Executor& executor) {
  std::map<std::string, std::string> form = protocol::http::fields_of_form(request.body);
  const bool has_max_ttl = form.contains("maxTTL");
  const std::optional<int32_t> max_ttl = storage::number_in<int32_t>(form["maxTTL"]);
  if (has_max_ttl && max_ttl.value_or(INT32_MIN) < -1) {
    return error(Status::bad_request, "maxTTL is a number of seconds from -1 to 2147483647");
  }
  if (form["history"] == "true") {
    return error(Status::bad_request, "a collection cannot keep a history");
  }

  if (request.method == "POST") {
    name.collection = form["name"];
    return commit(name, executor,
                  [&](Collections& all) { return all.create(name, max_ttl.value_or(0)); });
  }
  return commit(name, executor, [&](Collections& all) {
    const storage::Collection* const present = all.find(name);
    return all.set_max_ttl(name,
                           max_ttl.value_or(present != nullptr ? present->max_ttl_seconds : 0));
  });
}

// `path` is what follows /scopes.
Response answer_for_scopes(const Request& request, Segments path, Executor& executor) {
  const std::string& method = request.method;
  if (path.empty() && method == "GET") {
    return success(executor.collections().describe());
  }
  if (path.empty() && method == "POST") {
    const std::string scope = protocol::http::fields_of_form(request.body)["name"];
    return commit({scope, ""}, executor, [&](Collections& all) { return all.create_scope(scope); });
  }
  if (path.size() == 1 && method == "DELETE") {
    return commit({path[0], ""}, executor,
                  [&](Collections& all) { return all.drop_scope(path[0]); });
  }
  if (path.size() < 2 || path.size() > 3 || path[1] != "collections") {
    return unsupported();
  }

  const CollectionName name{path[0], path.size() == 3 ? path[2] : ""};
  if (method == (path.size() == 2 ? "POST" : "PATCH")) {
    return put_collection(request, name, executor);
  }
  if (path.size() == 3 && method == "DELETE") {
    return commit(name, executor, [&](Collections& all) { return all.drop(name); });
  }
  return unsupported();
}

// `path` is what follows /pools/default/buckets.
Response answer_for_buckets(const Request& request, Segments path,
                            const ListenerInfo& listener_info, Context& context) {
  if (!path.empty() && path[0] != context.bucket.name()) {
    return error(Status::not_found, "Requested resource not found: --bucket names the only bucket");
  }
  if (path.size() >= 2 && path[1] == "scopes") {
    return answer_for_scopes(request, path.subspan(2), context.executor);
  }
  if (path.size() >= 2 || request.method != "GET") {
    return error(Status::bad_request, "the bucket is set by the server's flags alone");
  }
  const std::string description = context.bucket.description(listener_info);
  return success(path.empty() ? '[' + description + ']' : description);
}

}  // namespace

Response answer(const Request& request, const ListenerInfo& listener_info, Context& context) {
  const std::vector<std::string> path = protocol::http::segments_of(request.path);
  const std::array<std::string, 3> buckets{"pools", "default", "buckets"};
  if (std::ranges::mismatch(buckets, path).in1 == buckets.end()) {
    return answer_for_buckets(request, Segments(path).subspan(buckets.size()), listener_info,
                              context);
  }
  // The SDKs ask for these to see whether the server is ready.
  const bool is_ping = request.method == "GET" && (path.empty() || request.path == "/whoami");
  return is_ping ? success("{}") : unsupported();
}

// Java matches the whole body against a pattern of one line.
Response error(Status status, std::string_view text) {
  const nlohmann::json body{{"errors", {{"_", text}}}};
  return {status, body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
          "application/json"};
}

}  // namespace saekin::server::management
