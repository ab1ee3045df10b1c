#pragma once

#include <memory>
#include <string_view>

#include "protocol/buffer.h"
#include "protocol/couchbase/reply.h"
#include "protocol/couchbase/request.h"
#include "server/dialects/context.h"
#include "server/dialects/couchbase/document.h"
#include "server/dialects/listener_info.h"
#include "server/security/scram.h"

namespace saekin::server::couchbase {

using namespace protocol::couchbase;

// What one connection has negotiated so far.
struct Client {
  struct Features {
    bool mutation_tokens = false;
    bool extended_errors = false;
    bool json = false;
    bool collections = false;
  };

  ListenerInfo listener_info;
  bool has_bucket = false;
  bool is_finished = false;
  Features features{};
  uint64_t last_sequence_number = 0;    // The bucket learns it when the turn ends.
  std::unique_ptr<ScramLogin> login{};  // This is set while a SCRAM login is in progress.
};

// One request, with everything that is needed to run it and reply.
struct Exchange {
  const Request& request;
  Client& client;
  Context& context;
  protocol::Buffer& output;

  storage::UnixTime expiry_after(uint32_t lifetime) const {
    return context.executor.clock().expiry_after(lifetime);
  }

  uint64_t last_sequence_number() const {
    return std::max(context.bucket.last_sequence_number(), client.last_sequence_number);
  }
  // Copies the item and unlocks it, so that no JSON is parsed under its lock.
  std::optional<storage::Document> copy(const storage::Key& key, storage::LockedItem item) const;

  void reply(Reply reply = {}) const;
  // The SDK shows the reason in its error's context. If the request's collection does not exist,
  // the reply says that instead.
  void fail(const RequestError& error) const;
  bool lacks_collection(storage::CollectionId collection) const;
  // Answers that a scope or a collection is unknown.
  void fail_by_manifest(Status status) const;
  // `inserts` says whether the request was for a new document only.
  void fail(storage::Outcome outcome, const storage::Refusal& refusal, bool inserts = false) const;
  // Answers a read that has found no item. It was a miss, unless there is a refusal.
  void fail_to_read(const storage::Refusal& refusal) const;

  // Call this before a write, so that the write's CAS can serve as the next sequence number.
  void prepare_to_write(const storage::Key& key) const;
  // The reply to a successful write includes a mutation token.
  void reply_to_write(const storage::Result& result, Reply reply = {}, bool inserts = false) const;
  void remove_and_reply(const storage::Key& key) const;
};

}  // namespace saekin::server::couchbase
