#include "server/dialects/couchbase/scan_requests.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "protocol/couchbase/leb128.h"
#include "server/dialects/couchbase/scan.h"
#include "server/dialects/turn.h"

namespace saekin::server::couchbase {
namespace {

using protocol::pack_big_endian;

constexpr size_t terms_bytes_max = 4096;

// Returns a bound as the lowest key that is not below it. `name_of_next` is the form of the bound
// that stands for the key after the one that it gives.
std::string bound_in(const nlohmann::json& range, const char* name, const char* name_of_next) {
  if (range.contains(name) == range.contains(name_of_next)) {
    throw std::invalid_argument("a range needs one start and one end");
  }
  const bool is_next = range.contains(name_of_next);
  std::string key;
  if (!absl::Base64Unescape(range.at(is_next ? name_of_next : name).get<std::string>(), &key) ||
      key.size() > storage::key_bytes_max) {
    throw std::invalid_argument("a bound is a key of at most 250 bytes, in base64");
  }
  return is_next ? key + '\0' : key;
}

// Throws std::invalid_argument, or an exception of the JSON library.
ScanTerms terms_in(const nlohmann::json& request) {
  ScanTerms terms{.keys_only = request.value("key_only", false)};
  if (!absl::SimpleHexAtoi(request.value("collection", "0"), &terms.collection)) {
    throw std::invalid_argument("the collection's id must be hexadecimal");
  }
  if (request.contains("range") == request.contains("sampling")) {
    throw std::invalid_argument("a scan needs either a range or a sampling");
  }
  if (request.contains("range")) {
    terms.range.low = bound_in(request.at("range"), "start", "excl_start");
    terms.range.high = bound_in(request.at("range"), "excl_end", "end");
    terms.keys_max = terms.range.low < terms.range.high ? terms.keys_max : 0;
  } else {
    terms.seed = request.at("sampling").value("seed", uint64_t{0});
    terms.keys_max = request.at("sampling").at("samples");
  }
  return terms;
}

// Every write of this run can be seen at once, so only the uuid of a required token matters.
bool needs_other_run(const nlohmann::json& request, const Bucket& bucket) {
  const auto required = request.find("snapshot_requirements");
  return required != request.end() && required->at("vb_uuid") != std::to_string(bucket.uuid());
}

void append_counted(std::string_view text, std::string& items) {
  append_leb128(text.size(), items);
  items += text;
}

// Returns false if the document has gone.
bool append_item(const Exchange& exchange, const ScanTerms& terms, std::string_view name,
                 std::string& items) {
  Executor& executor = exchange.context.executor;
  const storage::Key key = executor.key(terms.collection, name);
  executor.budget().charge_sorted_key();
  if (terms.keys_only) {
    const bool exists = static_cast<bool>(executor.peek(key));
    if (exists) {
      append_counted(name, items);
    }
    return exists;
  }

  const std::optional<storage::Document> document = exchange.copy(key, executor.peek(key));
  if (document) {
    const bool is_json = exchange.client.features.json && seems_json(key, *document, executor);
    items += pack_big_endian(document->flags, shown_expiry(*document, executor.clock()),
                             document->shown_cas, document->shown_cas,
                             is_json ? json_datatype : uint8_t{0});
    append_counted(name, items);
    append_counted(document->body.text(), items);
  }
  return document.has_value();
}

// A limit of 0 means none. The client's limit on time is never reached, because a turn is shorter.
std::string next_items(const Exchange& exchange, Scan& scan) {
  const auto limit_at = [&](size_t offset, size_t most) {
    const size_t limit = exchange.request.extra_at<uint32_t>(OpenScans::id_bytes + offset);
    return limit != 0 ? std::min(limit, most) : most;
  };
  size_t items_left = limit_at(0, SIZE_MAX);
  const size_t bytes_max = limit_at(8, output_bytes_per_turn);

  Executor& executor = exchange.context.executor;
  std::string items;
  while (!scan.is_complete() && items_left != 0 && items.size() < bytes_max &&
         !executor.budget().is_spent()) {
    if (const std::optional<std::string> key = scan.step(executor)) {
      items_left -= append_item(exchange, scan.terms(), *key, items) ? 1 : 0;
    }
  }
  return items;
}

}  // namespace

void create_scan(const Exchange& exchange) {
  const auto& [request, client, context, output] = exchange;
  if (!context.options.allows_listing) {
    return exchange.fail({Status::not_supported, storage::causes::listing_forbidden.words});
  }
  if (request.value.size() > terms_bytes_max) {
    return exchange.fail({Status::invalid_arguments, "the scan's terms are over 4096 bytes"});
  }
  context.executor.budget().charge_page(request.value.size());
  ScanTerms terms;
  try {
    const nlohmann::json parsed = nlohmann::json::parse(request.value);
    terms = terms_in(parsed);
    if (needs_other_run(parsed, context.bucket)) {
      return exchange.fail({Status::other_vbucket_uuid, "the token is from an earlier run"});
    }
  } catch (const std::invalid_argument& error) {
    return exchange.fail({Status::invalid_arguments, error.what()});
  } catch (const nlohmann::json::exception&) {
    return exchange.fail({Status::invalid_arguments, "the scan's terms are malformed"});
  }

  if (exchange.lacks_collection(terms.collection)) {
    exchange.fail_by_manifest(Status::unknown_collection);
  } else if (request.vbucket != 0 || terms.keys_max == 0) {
    exchange.fail({Status::not_found});
  } else if (const auto id = context.bucket.scans().open(terms, context.executor.now())) {
    exchange.reply({.value = *id});
  } else {
    exchange.fail({Status::busy, "128 scans are open already"});
  }
}

void continue_scan(const Exchange& exchange) {
  OpenScans& scans = exchange.context.bucket.scans();
  const std::string id(exchange.request.extras.substr(0, OpenScans::id_bytes));
  std::shared_ptr<Scan> scan = scans.take(id);
  if (!scan) {
    return exchange.fail({Status::not_found, "the scan has ended, or is being continued"});
  }

  const std::string items = next_items(exchange, *scan);
  if (exchange.lacks_collection(scan->terms().collection)) {
    scans.close(id);
    return exchange.fail_by_manifest(Status::unknown_collection);
  }
  const uint32_t has_documents = scan->terms().keys_only ? 0 : 1;
  exchange.reply({.status = scan->is_complete() ? Status::scan_complete : Status::scan_has_more,
                  .extras = pack_big_endian(has_documents),
                  .value = items});
  if (scan->is_complete()) {
    scans.close(id);
  } else {
    scans.put_back(id, std::move(scan), exchange.context.executor.now());
  }
}

void cancel_scan(const Exchange& exchange) {
  const bool was_open = exchange.context.bucket.scans().close(std::string(exchange.request.extras));
  was_open ? exchange.reply() : exchange.fail({Status::not_found});
}

}  // namespace saekin::server::couchbase
