#include "server/dialects/couchbase/documents.h"

#include <utility>

#include "protocol/binary/request.h"
#include "server/dialects/couchbase/subdocuments.h"

namespace saekin::server::couchbase {
namespace {

using protocol::pack_big_endian;
using storage::Key;
using storage::Outcome;
using storage::WriteMode;

constexpr uint32_t usual_lock_seconds = 15;

// A quiet read reports only hits.
[[gnu::flatten]] void send_document(const Exchange& exchange, const Key& key,
                                    storage::LockedItem item) {
  const auto& [request, client, context, output] = exchange;
  if (!item) {
    const storage::Refusal refusal = item.refusal();
    item = {};  // Reading the collections may need a lock that ranks before the shard's.
    const bool is_silent = request.quiet && !refusal && !exchange.lacks_collection(key.collection);
    return is_silent ? void() : exchange.fail_to_read(refusal);
  }
  const uint32_t flags = item->flags();
  const protocol::BigEndian extras(flags);
  const bool shows_lock = request.command == Command::get_and_lock;
  Reply reply{.cas = shows_lock ? item->cas : item->shown_cas(context.executor.now()),
              .extras = extras.view(),
              .key = request.wants_key ? request.key : "",
              .is_json = client.features.json && (key.holds_id() || item->access.known_json)};
  if (key.holds_id()) {
    const storage::Document id = exchange.copy(key, std::move(item)).value();
    reply.value = id.body.text();
    return write_reply(output, request, reply);
  }

  // The value is copied straight to the output, and parsed there once the item is unlocked.
  const size_t value_bytes = item->value_bytes();
  const ReplySpace space = write_reply_start(output, request, reply, value_bytes);
  item->copy_value(space.value);
  item = {};
  if (client.features.json && !reply.is_json) {
    const bool is_json = seems_json(key, {space.value, value_bytes}, flags, context.executor);
    *space.datatype = is_json ? json_datatype : 0;
  }
}

void fetch(const Exchange& exchange, const Key& key, const storage::Fetch& fetch) {
  storage::Fetched fetched = exchange.context.executor.fetch(key, fetch);
  if (fetched.refusal) {
    exchange.fail(fetched.outcome, fetched.refusal);
  } else if (fetched.item && !fetch.wants_value) {
    exchange.reply({.cas = fetched.item->cas});
  } else {
    send_document(exchange, key, std::move(fetched.item));
  }
}

void touch(const Exchange& exchange, const Key& key) {
  fetch(exchange, key,
        {.may_win_recache = false,
         .wants_value = exchange.request.command == Command::get_and_touch,
         .new_expiry = exchange.expiry_after(exchange.request.extra_at<uint32_t>(0)),
         .new_expiry_changes_cas = true});
}

void lock(const Exchange& exchange, const Key& key) {
  const Request& request = exchange.request;
  const uint32_t seconds = request.extras.empty() ? 0 : request.extra_at<uint32_t>(0);
  const bool is_in_range = seconds != 0 && seconds <= storage::AccessState::lock_seconds_max;
  fetch(exchange, key,
        {.may_win_recache = false, .lock_seconds = is_in_range ? seconds : usual_lock_seconds});
}

void unlock(const Exchange& exchange, const Key& key) {
  const storage::Result result =
      exchange.context.executor.unlock(key, exchange.request.cas.value());
  result.outcome == Outcome::ok ? exchange.reply() : exchange.fail(result.outcome, result.refusal);
}

// The reply gives the CAS as the revision number. It adds the datatype if the request's version
// is 2.
void send_metadata(const Exchange& exchange, const Key& key) {
  storage::LockedItem item = exchange.context.executor.peek(key);
  const storage::Refusal refusal = item.refusal();
  const auto found = exchange.copy(key, std::move(item));
  if (!found) {
    return exchange.fail_to_read(refusal);
  }
  const storage::Document& document = *found;
  const uint32_t expiry = shown_expiry(document, exchange.context.executor.clock());
  constexpr uint32_t not_deleted = 0;
  std::string extras = pack_big_endian(not_deleted, document.flags, expiry, document.shown_cas);
  if (exchange.request.extras == "\x02") {
    const bool is_json = seems_json(key, document, exchange.context.executor);
    extras += pack_big_endian(is_json ? json_datatype : uint8_t{0});
  }
  exchange.reply({.cas = document.shown_cas, .extras = extras});
}

void write(const Exchange& exchange, const Key& key, WriteMode mode) {
  const Request& request = exchange.request;
  storage::Write write{.mode = mode,
                       .contents = {request.value},
                       .cas = request.cas,
                       .keeps_expiry = request.preserves_expiry,
                       .cas_floor = exchange.last_sequence_number(),
                       .attributes = {.kept = true}};
  if (!is_concatenation(mode)) {
    write.contents.flags = request.extra_at<uint32_t>(0);
    write.contents.expiry = exchange.expiry_after(request.extra_at<uint32_t>(4));
  }
  if (key.is_declared()) {  // A sequence and a batch ignore the floor.
    exchange.prepare_to_write(key);
  }
  exchange.reply_to_write(exchange.context.executor.write(key, write), {}, mode == WriteMode::add);
}

void count(const Exchange& exchange, const Key& key, storage::Direction direction) {
  const Request& request = exchange.request;
  storage::Count count{
      .direction = direction, .delta = request.extra_at<uint64_t>(0), .attributes = {.kept = true}};
  if (const auto lifetime = request.extra_at<uint32_t>(16);
      lifetime != protocol::binary::do_not_create) {
    count.initial = request.extra_at<uint64_t>(8);
    count.expiry = exchange.expiry_after(lifetime);
  }
  exchange.prepare_to_write(key);
  const storage::Result result = exchange.context.executor.count(key, count);
  exchange.reply_to_write(result, {.value = pack_big_endian(result.number)});
}

}  // namespace

void handle_document_request(const Exchange& exchange, const Key& key) {
  switch (exchange.request.command) {
    case Command::get:
      return send_document(exchange, key, exchange.context.executor.get(key));
    case Command::get_and_touch:
    case Command::touch:
      return touch(exchange, key);
    case Command::get_and_lock:
      return lock(exchange, key);
    case Command::unlock:
      return unlock(exchange, key);
    case Command::get_meta:
      return send_metadata(exchange, key);
    case Command::set:
      return write(exchange, key, WriteMode::set);
    case Command::add:
      return write(exchange, key, WriteMode::add);
    case Command::replace:
      return write(exchange, key, WriteMode::replace);
    case Command::append:
      return write(exchange, key, WriteMode::append);
    case Command::prepend:
      return write(exchange, key, WriteMode::prepend);
    case Command::remove:
      return exchange.remove_and_reply(key);
    case Command::increment:
      return count(exchange, key, storage::Direction::up);
    case Command::decrement:
      return count(exchange, key, storage::Direction::down);
    case Command::lookup_in:
      return lookup_in(exchange, key);
    default:
      return mutate_in(exchange, key);
  }
}

}  // namespace saekin::server::couchbase
