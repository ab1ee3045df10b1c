#include "server/dialects/couchbase/connecting.h"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>

#include "server/dialects/couchbase/sasl.h"
#include "server/setup/version.h"

namespace saekin::server::couchbase {
namespace {

constexpr std::array features_offered{
    Feature::no_delay,        Feature::mutation_tokens, Feature::xattrs,
    Feature::extended_errors, Feature::select_bucket,   Feature::json,
    Feature::frame_infos,     Feature::durability,      Feature::collections,
    Feature::preserve_expiry, Feature::virtual_xattrs,  Feature::create_as_deleted};

// Each HELLO replaces the features that an earlier one negotiated.
void greet(const Exchange& exchange) {
  const std::string_view wanted = exchange.request.value;
  if (wanted.size() % sizeof(Feature) != 0) {
    return exchange.fail({Status::invalid_arguments, "the list of features is cut short"});
  }
  std::vector<Feature> granted;
  std::string list;
  const auto is_granted = [&](Feature feature) {
    return std::ranges::count(granted, feature) != 0;
  };
  for (size_t at = 0; at < wanted.size(); at += sizeof(Feature)) {
    const auto feature = static_cast<Feature>(protocol::load_big_endian<uint16_t>(&wanted[at]));
    if (std::ranges::count(features_offered, feature) != 0 && !is_granted(feature)) {
      granted.push_back(feature);
      list += wanted.substr(at, sizeof(Feature));
    }
  }
  exchange.client.features = {.mutation_tokens = is_granted(Feature::mutation_tokens),
                              .extended_errors = is_granted(Feature::extended_errors),
                              .json = is_granted(Feature::json),
                              .collections = is_granted(Feature::collections)};
  exchange.reply({.value = list});
}

// The map is empty, because the server uses no status that is unknown to the SDKs.
void send_error_map(const Exchange& exchange) {
  constexpr uint16_t version_max = 2;
  const std::string_view value = exchange.request.value;
  if (value.size() != sizeof version_max) {
    return exchange.fail({Status::invalid_arguments, "the version must be two bytes"});
  }
  const uint16_t version = std::min(protocol::load_big_endian<uint16_t>(value.data()), version_max);
  exchange.reply({.value = fmt::format(R"({{"version":{},"revision":1,"errors":{{}}}})", version),
                  .is_json = true});
}

void select_bucket(const Exchange& exchange) {
  if (exchange.request.key != exchange.context.bucket.name()) {
    return exchange.fail({Status::no_access, "there is no such bucket; --bucket names the one"});
  }
  exchange.client.has_bucket = true;
  exchange.reply();
}

void send_statistics(const Exchange& exchange) {
  if (const auto* const cause = exchange.context.cause_to_refuse_stats(exchange.request.key)) {
    return exchange.fail(cause->outcome, {cause});
  }
  const auto statistics = exchange.context.statistics.report(exchange.request.key);
  if (!statistics) {
    return exchange.fail({Status::not_found});
  }
  for (const auto& [name, value] : *statistics) {
    exchange.reply({.key = name, .value = value});
  }
  exchange.reply();
}

}  // namespace

void handle_connection_request(const Exchange& exchange) {
  Client& client = exchange.client;
  switch (exchange.request.command) {
    case Command::hello:
      return greet(exchange);
    case Command::sasl_list:
      return exchange.reply({.value = sasl_mechanisms});
    case Command::sasl_auth:
      return begin_login(exchange);
    case Command::sasl_step:
      return continue_login(exchange);
    case Command::get_error_map:
      return send_error_map(exchange);
    case Command::select_bucket:
      return select_bucket(exchange);
    case Command::get_cluster_config:
      return exchange.reply(
          {.value = exchange.context.bucket.cluster_config(client.listener_info, client.has_bucket),
           .is_json = true});
    case Command::version:
      return exchange.reply({.value = saekin_version});
    case Command::stat:
      return send_statistics(exchange);
    case Command::quit:
      client.is_finished = true;
      return exchange.request.quiet ? void() : exchange.reply();
    default:  // This is a noop.
      return exchange.reply();
  }
}

}  // namespace saekin::server::couchbase
