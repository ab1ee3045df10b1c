#include "server/dialects/couchbase/exchange.h"

#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace saekin::server::couchbase {
namespace {

using storage::Outcome;

Status status_of(Outcome outcome, bool inserts) {
  switch (outcome) {
    case Outcome::ok:
      break;
    case Outcome::not_found:
      return Status::not_found;
    case Outcome::exists:
    case Outcome::cas_differs:
      return Status::exists;
    case Outcome::not_stored:
      return Status::not_stored;
    case Outcome::locked:
      return Status::locked;
    case Outcome::not_locked:
      return Status::not_locked;
    case Outcome::contended:
      return Status::temporary_failure;
    case Outcome::outgrown:
    case Outcome::too_large:
      return Status::too_large;
    case Outcome::not_a_number:
      return Status::not_a_number;
    case Outcome::no_memory:
    case Outcome::disk_full:
      return Status::out_of_memory;
    case Outcome::conflict:  // After any other write, an SDK would retry `exists` as a CAS
                             // mismatch.
      return inserts ? Status::exists : Status::invalid_arguments;
    case Outcome::invalid:
      return Status::invalid_arguments;
    case Outcome::denied:
      return Status::no_access;
  }
  return Status::success;
}

// Translates a status for a client that has not negotiated extended errors.
Status older_status(Status status, Command command) {
  if (status == Status::locked || status == Status::not_locked) {
    const bool is_about_lock = command == Command::get_and_lock || command == Command::unlock;
    return is_about_lock ? Status::temporary_failure : Status::exists;
  }
  return status;
}

bool has_no_older_form(Status status) {
  return status == Status::no_bucket || status == Status::no_access ||
         status == Status::durability_not_available;
}

}  // namespace

[[gnu::noinline]] std::optional<storage::Document> Exchange::copy(const storage::Key& key,
                                                                  storage::LockedItem item) const {
  const storage::LockedItem held = std::move(item);  // The parameter could outlive this call.
  if (!held) {
    return std::nullopt;
  }
  context.executor.budget().charge_json(held->body_bytes());
  return document_of(key, *held, context.executor.now());
}

void Exchange::reply(Reply reply) const {
  reply.is_json &= client.features.json;
  write_reply(output, request, reply);
}

[[gnu::noinline]] void Exchange::fail(const RequestError& error) const {
  if (lacks_collection(request.collection)) {
    return fail_by_manifest(Status::unknown_collection);
  }
  Status status = error.status;
  if (!client.features.extended_errors) {
    status = older_status(status, request.command);
    client.is_finished |= needs_bucket(request.command) && has_no_older_form(status);
  }
  if (error.reason.empty()) {
    return reply({status});
  }
  const nlohmann::json body{{"error", {{"context", error.reason}}}};
  reply({.status = status, .value = body.dump(), .is_json = true});
}

[[gnu::noinline]] bool Exchange::lacks_collection(storage::CollectionId collection) const {
  return collection != storage::default_collection && client.has_bucket &&
         context.executor.principal().is_admitted &&
         context.executor.collections().find(collection) == nullptr;
}

void Exchange::fail_by_manifest(Status status) const {
  const uint64_t version = context.executor.collections().version();
  reply({.status = status,
         .value = fmt::format(R"({{"manifest_uid":"{:x}"}})", version),
         .is_json = true});
}

[[gnu::noinline]] void Exchange::fail(Outcome outcome, const storage::Refusal& refusal,
                                      bool inserts) const {
  const Status status = status_of(outcome, inserts);
  if (refusal) {
    const std::string explanation = refusal.explain();
    spdlog::debug("refused a request: {}", explanation);  // A transaction's error does not show it.
    fail({status, explanation});
  } else {
    fail({status, status == Status::too_large ? too_large_reason : ""});
  }
}

void Exchange::fail_to_read(const storage::Refusal& refusal) const {
  refusal ? fail(refusal.cause->outcome, refusal) : fail({Status::not_found});
}

void Exchange::prepare_to_write(const storage::Key& key) const {
  context.executor.draw_cas(key, last_sequence_number());
}

[[gnu::flatten]] void Exchange::reply_to_write(const storage::Result& result, Reply reply,
                                               bool inserts) const {
  if (result.outcome != Outcome::ok) {
    return fail(result.outcome, result.refusal, inserts);
  }
  client.last_sequence_number = std::max(client.last_sequence_number, result.cas);
  if (request.durability > Durability::majority) {
    context.executor.require_full_sync();
  }
  if (!request.quiet) {
    std::array<char, 2 * sizeof(uint64_t)> token;
    protocol::store_big_endian(token.data(), context.bucket.uuid());
    protocol::store_big_endian(&token[sizeof(uint64_t)], result.cas);
    reply.cas = result.cas;
    reply.extras = {token.data(), client.features.mutation_tokens ? token.size() : 0};
    write_reply(output, request, reply);
  }
}

// A removal usually leaves no item, but its reply must have a CAS like that of any other write.
void Exchange::remove_and_reply(const storage::Key& key) const {
  prepare_to_write(key);
  storage::Result result = context.executor.remove(key, request.cas);
  if (result.cas == 0) {
    result.cas = context.executor.draw_cas(key, 0);
  }
  reply_to_write(result);
}

}  // namespace saekin::server::couchbase
