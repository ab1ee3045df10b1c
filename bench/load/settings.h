#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "client/target.h"

namespace saekin::load {

enum class Scenario : uint8_t {
  mix,
  fill,
  trace,
  sign_up,
  records,
  login,
  churn,
  page,
  edit,
  checkout,
  orders,
  total,
  trials
};

enum class Dialect : uint8_t { binary, text, meta };

// The configuration of a run. docs/load-testing.md describes each member.
struct Settings {
  Scenario scenario = Scenario::mix;
  std::string scenario_name = "mix";

  client::Target target;
  Dialect dialect = Dialect::binary;
  std::optional<std::string> bucket;  // If this is set, `binary` means Couchbase's dialect.
  std::optional<std::string> collection;

  size_t connections = 16;
  size_t depth = 32;
  size_t threads = 1;
  std::optional<double> rate;  // Operations per second. If unset, the load is closed-loop.

  // A run ends when it reaches either of these limits, or when its workload has no more operations.
  std::optional<double> seconds;
  std::optional<uint64_t> operations;

  uint64_t keys = 100'000;
  size_t key_bytes = 20;
  size_t value_bytes_min = 100;
  size_t value_bytes_max = 100;
  bool resizes_values = false;
  bool json_values = false;
  unsigned get_percent = 90;
  unsigned incr_percent = 0;
  double zipf = 0;  // The Zipf exponent. 0 means a uniform distribution.
  uint64_t seed = 1;
  uint64_t skipped = 0;  // This many customers have checked out in earlier runs.
  std::string trace_path;

  bool by_rules = false;
  bool users_have_moved = false;
  bool fill_first = true;
  bool check_values = true;
  bool json = false;
  bool quiet = false;

  bool uses_shop() const { return scenario >= Scenario::checkout && scenario <= Scenario::total; }
};

// Once this is set, no further operation starts.
inline std::atomic<bool> interrupted{false};

}  // namespace saekin::load
