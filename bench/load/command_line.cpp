#include "bench/load/command_line.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <string>

#include <CLI/CLI.hpp>

#include "bench/load/dataset.h"
#include "bench/load/workloads/shop_data.h"

namespace saekin::load {
namespace {

constexpr double default_seconds = 10;
// Each key needs a weight, which takes 8 bytes and some time to compute.
constexpr uint64_t zipf_keys_max = 100'000'000;
constexpr int value_bytes_limit = 64 * 1024 * 1024;

const std::map<std::string, Scenario>& scenarios() {
  static const std::map<std::string, Scenario> by_name{
      {"mix", Scenario::mix},           {"fill", Scenario::fill},     {"trace", Scenario::trace},
      {"sign-up", Scenario::sign_up},   {"login", Scenario::login},   {"churn", Scenario::churn},
      {"page", Scenario::page},         {"edit", Scenario::edit},     {"trials", Scenario::trials},
      {"checkout", Scenario::checkout}, {"orders", Scenario::orders}, {"total", Scenario::total},
      {"records", Scenario::records},
  };
  return by_name;
}

constexpr const char* scenario_help = R"(Scenarios:
  mix         store every key, then get, set and increment keys at random
  fill        store every key once
  trace FILE  replay big-endian 32-bit keys, plain or .xz: get each, and set it on a miss
  sign-up     take an id, then add a profile, an email lookup and a place in a city's list
  records     set the profile of each of --keys users once, in a scattered order
  login       sign up --keys users, then get an email lookup and the profile that it names
  churn       put --keys members in one list, then have one leave it and join again
  page        put --keys members in one list, then get it a page at a time
  edit        store --keys documents of 10 KB, then change one field: by get and CAS, or with
              --bucket by one sub-document mutation
  checkout    store a shop with --keys customers, then have each of them check out once
  orders      store that shop, then get the records of a customer's newest 20 orders
  total       store that shop, then get a customer's total
  trials      provoke the faults of hand-written lookups, and count the anomalies

With --by-rules, the server keeps the lookups. That, churn and page need a server started with
--rules docs/examples/accounts.toml, or with docs/examples/shop.toml for the shop.

Exits with 1 if the run fails or any reply is wrong.)";

void add_load_options(CLI::App& app, Settings& settings) {
  app.add_option("-H,--host", settings.target.host, "Server's name or address");
  app.add_option("-p,--port", settings.target.port, "Server's port");
  app.add_option("-s,--unix-socket", settings.target.unix_socket,
                 "Server's Unix socket, in place of TCP");
  static const std::map<std::string, Dialect> dialects{
      {"binary", Dialect::binary}, {"text", Dialect::text}, {"meta", Dialect::meta}};
  app.add_option_function<std::string>(
         "-P,--protocol", [&](const std::string& name) { settings.dialect = dialects.at(name); },
         "Protocol (default: binary)")
      ->check(CLI::IsMember(dialects));
  app.add_option("--bucket", settings.bucket, "Speak Couchbase's protocol, to this bucket");
  app.add_option("--collection", settings.collection, "Use this SCOPE.COLLECTION of the bucket")
      ->needs("--bucket");
  app.add_option("-c,--connections", settings.connections, "Connections (1 for a trace)")
      ->check(CLI::Range(1, 100'000));
  app.add_option("-d,--depth", settings.depth, "Operations in flight on each (1 for a trace)")
      ->check(CLI::Range(1, 100'000));
  app.add_option("-t,--threads", settings.threads, "Threads")->check(CLI::Range(1, 1024));
  app.add_option("-r,--rate", settings.rate,
                 "Operations a second, each timed from when it was due (default: closed loop)")
      ->check(CLI::Range(1.0, 1e9));
  app.add_option("--seconds", settings.seconds, "Stop after this long (default: 10, if endless)")
      ->check(CLI::Range(0.001, 1e6));
  app.add_option("-n,--operations", settings.operations, "Stop after this many")
      ->check(CLI::Range(int64_t{1}, INT64_MAX));
}

void add_data_options(CLI::App& app, Settings& settings) {
  app.add_option("-k,--keys", settings.keys, "Distinct keys, or users")
      ->check(CLI::Range(1, 1'000'000'000));
  app.add_option("--key-size", settings.key_bytes, "Bytes in a key")->check(CLI::Range(2, 250));
  app.add_option("--value-size", settings.value_bytes_min, "Bytes in a value")
      ->check(CLI::Range(0, value_bytes_limit));
  app.add_option("--value-size-max", settings.value_bytes_max,
                 "Spread the values' sizes evenly from --value-size to this")
      ->check(CLI::Range(0, value_bytes_limit))
      ->default_str("");
  app.add_flag("--resize", settings.resizes_values, "Give the value of each set a new random size")
      ->needs("--value-size-max");
  app.add_flag("--json-values", settings.json_values, "Store JSON objects, and not random letters")
      ->excludes("--value-size-max");
  app.add_option("--get", settings.get_percent, "Percentage of gets in the mix")
      ->check(CLI::Range(0, 100));
  app.add_option("--incr", settings.incr_percent, "Percentage of increments; the rest are sets")
      ->check(CLI::Range(0, 100));
  app.add_option("--zipf", settings.zipf, "Exponent of the keys' popularity; 0 is uniform")
      ->check(CLI::Range(0.0, 10.0));
  app.add_option("--seed", settings.seed, "Seed of the random choices");
  app.add_option("--skip", settings.skipped, "Customers who have checked out in earlier runs");
  app.add_flag("--moved", settings.users_have_moved, "In records, give each user another city");
  app.add_flag("--by-rules", settings.by_rules, "Leave the lookups to the server's rules");
  app.add_flag_callback(
      "--no-fill", [&] { settings.fill_first = false; }, "The keys or users are there already");
  app.add_flag_callback(
      "--no-value-check", [&] { settings.check_values = false; }, "Accept any value from a get");
}

void require(bool condition, const char* message) {
  if (!condition) {
    throw std::runtime_error(message);
  }
}

// Applies the defaults and rules that involve more than one option.
void reconcile(const CLI::App& app, Settings& settings) {
  settings.scenario = scenarios().at(settings.scenario_name);
  const bool is_trace = settings.scenario == Scenario::trace;
  if (is_trace) {
    // Sending one request at a time preserves the trace's order, so miss counts are comparable.
    settings.connections = app.count("--connections") != 0 ? settings.connections : 1;
    settings.depth = app.count("--depth") != 0 ? settings.depth : 1;
  }
  const bool sets_each_key_once =
      settings.scenario == Scenario::fill || settings.scenario == Scenario::records;
  const bool endless = !is_trace && !sets_each_key_once && settings.scenario != Scenario::checkout;
  if (endless && !settings.seconds && !settings.operations) {
    settings.seconds = default_seconds;
  }
  if (sets_each_key_once) {
    settings.operations = std::min(settings.operations.value_or(settings.keys), settings.keys);
  }
  if (app.count("--value-size-max") == 0) {
    settings.value_bytes_max = settings.value_bytes_min;
  }
  if (app.count("--get") == 0) {
    settings.get_percent = std::min(settings.get_percent, 100 - settings.incr_percent);
  }
  settings.threads = std::min(settings.threads, settings.connections);

  require(!std::isnan(settings.rate.value_or(0) + settings.seconds.value_or(0) + settings.zipf),
          "--rate, --seconds and --zipf take numbers");
  require(settings.zipf == 0 || settings.keys <= zipf_keys_max,
          "--zipf takes at most 100000000 --keys");
  const bool needs_binary = settings.scenario == Scenario::trials ||
                            settings.scenario == Scenario::edit || settings.bucket;
  require(!needs_binary || settings.dialect == Dialect::binary,
          "trials, edit and --bucket use the binary protocol");
  require(!settings.uses_shop() || settings.keys % Shop::orders_per_customer == 0,
          "a shop needs a number of --keys that is a multiple of 5");
  require(!is_trace || !settings.trace_path.empty(), "trace needs a file");
  require(is_trace || settings.trace_path.empty(), "only trace takes a file");
  require(settings.value_bytes_min <= settings.value_bytes_max,
          "--value-size-max is below --value-size");
  require(!settings.json_values || settings.value_bytes_min >= JsonValues::bytes_min,
          "--json-values needs a --value-size of 80 or more");
  require(!settings.collection || settings.scenario == Scenario::mix ||
              settings.scenario == Scenario::fill,
          "only mix and fill take --collection");
  require(settings.get_percent + settings.incr_percent <= 100,
          "--get and --incr add up to more than 100");
  require(std::to_string(settings.keys - 1).size() < settings.key_bytes,
          "--key-size is too small for that many --keys");
}

}  // namespace

std::optional<Settings> parse_command_line(int argc, const char* const* argv) {
  Settings settings;
  CLI::App app("Loads any server that speaks memcached's protocols.", "saekin-bench");
  app.footer(scenario_help);
  app.set_version_flag("-V,--version", "saekin-bench " SAEKIN_VERSION);
  app.option_defaults()->always_capture_default();
  app.add_option("scenario", settings.scenario_name, "What to run")
      ->check(CLI::IsMember(scenarios()).description(""));
  app.add_option("file", settings.trace_path, "The trace to replay");
  add_load_options(app, settings);
  add_data_options(app, settings);
  app.add_flag("--json", settings.json, "Print the result as JSON");
  app.add_flag("-q,--quiet", settings.quiet, "Print no progress");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  }
  reconcile(app, settings);
  return settings;
}

}  // namespace saekin::load
