#include "cli/remote/documents.h"

#include <fmt/format.h>

#include "cli/local/failure.h"
#include "client/bucket.h"
#include "protocol/limits.h"
#include "storage/json/body.h"

namespace saekin::cli {
namespace {

using CouchbaseStatus = protocol::couchbase::Status;

std::string words_for_status(Status status) {
  switch (static_cast<CouchbaseStatus>(status)) {
    case CouchbaseStatus::not_found:
      return "there is no such key";
    case CouchbaseStatus::exists:
      return "the key exists, or its item is locked";
    case CouchbaseStatus::too_large:
      return "the value is larger than the server's limit (-I)";
    case CouchbaseStatus::not_stored:
      return "the server did not store the item";
    case CouchbaseStatus::not_a_number:
      return "the value is not a number";
    case CouchbaseStatus::not_my_vbucket:
      return "this node is not the cluster's leader; connect to the leader";
    case CouchbaseStatus::locked:
      return "the item is locked";
    case CouchbaseStatus::no_access:
      return "permission denied";
    case CouchbaseStatus::out_of_memory:
      return "the server's memory or disk is full";
    case CouchbaseStatus::unknown_collection:
      return "the collection has been dropped";
    default:
      return fmt::format("the server answered with status {:#04x}", static_cast<int>(status));
  }
}

// Returns the server's own words, or an empty string if it has sent only a status.
std::string reason_in(const Frame& reply) {
  if (reply.value.starts_with('{')) {
    return storage::json::Body(std::string(reply.value)).string_at("error.context").value_or("");
  }
  return std::string(reply.value == message_of(reply.status) ? "" : reply.value);
}

}  // namespace

bool Documents::has_collection(const std::string& collection) {
  if (key_prefixes_.contains(collection)) {
    return true;
  }
  const std::optional<std::string> prefix = client::key_prefix_of(in_bucket(), collection);
  if (prefix) {
    key_prefixes_[collection] = *prefix;
  }
  return prefix.has_value();
}

client::BinaryConversation& Documents::queue(const std::string& collection, Frame request,
                                             bool is_kept) {
  if (const std::optional<std::string> fault = fault_in_key(request.key)) {
    throw Failure(ExitCode::mistake, *fault);
  }
  if (collection.empty() && !is_kept) {
    client::BinaryConversation& plain = plain_ ? *plain_ : plain_.emplace(server_.target);
    plain.queue(request);
    return plain;
  }
  if (!has_collection(collection)) {
    throw Failure(ExitCode::mistake, "the server has no collection " + collection);
  }
  const std::string key = key_prefixes_[collection] + std::string(request.key);
  request.key = key;
  in_bucket().queue(request);
  return in_bucket();
}

Frame Documents::call(const std::string& collection, const Frame& request) {
  return queue(collection, request).receive();
}

std::optional<std::string> Documents::get(const std::string& collection, std::string_view key) {
  const Frame reply = call(collection, {.opcode = Opcode::get, .key = key});
  if (reply.status == Status::not_found) {
    return std::nullopt;
  }
  require_success(reply, key);
  return std::string(reply.value);
}

client::BinaryConversation& Documents::in_bucket() {
  if (!in_bucket_) {
    using protocol::couchbase::Feature;
    client::open_bucket(in_bucket_.emplace(server_.target), server_.bucket,
                        {Feature::extended_errors, Feature::collections});
  }
  return *in_bucket_;
}

std::optional<std::string> fault_in_key(std::string_view key) {
  if (key.empty() || key.size() > protocol::key_bytes_max) {
    return fmt::format("a key has 1 to {} bytes, and this one has {}", protocol::key_bytes_max,
                       key.size());
  }
  return std::nullopt;
}

std::string explain(const Frame& reply) {
  const std::string reason = reason_in(reply);
  return reason.empty() ? words_for_status(reply.status) : reason;
}

// In Couchbase's dialect, an add that breaks a rule has the same status, but comes with a reason.
bool says_key_exists(const Frame& reply) {
  return reply.opcode == Opcode::add && reply.status == Status::exists && reason_in(reply).empty();
}

// Couchbase's dialect has no status of its own for a conflict, and puts its reasons in JSON.
bool may_be_conflict(const Frame& reply) {
  const bool is_couchbase_refusal =
      reply.value.starts_with('{') &&
      (reply.status == Status::invalid_arguments || reply.status == Status::exists);
  return reply.status == Status::not_stored || is_couchbase_refusal;
}

void require_success(const Frame& reply, std::string_view key) {
  if (reply.status != Status::success) {
    throw Failure(reply.status == Status::not_found ? ExitCode::not_found : ExitCode::refused,
                  fmt::format("{}: {}", key, explain(reply)));
  }
}

}  // namespace saekin::cli
