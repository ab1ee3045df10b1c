#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace saekin::load {

enum class Scenario : uint8_t { mix, fill, trace, sign_up, login, churn, page, edit, trials };

enum class Dialect : uint8_t { binary, text, meta };

// What to run. docs/load-testing.md describes each member.
struct Settings {
  Scenario scenario = Scenario::mix;
  std::string scenario_name = "mix";

  std::string host = "127.0.0.1";
  uint16_t port = 11211;
  std::string unix_socket;
  Dialect dialect = Dialect::binary;
  std::optional<std::string> bucket;  // with one, binary is Couchbase's dialect of it

  size_t connections = 16;
  size_t depth = 32;
  size_t threads = 1;
  std::optional<double> rate;  // operations a second; without it, the loop is closed

  // A run ends at the first of these that is given, or when its workload has no more to do.
  std::optional<double> seconds;
  std::optional<uint64_t> operations;

  uint64_t keys = 100'000;
  size_t key_bytes = 20;
  size_t value_bytes_min = 100;
  size_t value_bytes_max = 100;
  unsigned get_percent = 90;
  unsigned incr_percent = 0;
  double zipf = 0;  // the exponent; 0 is uniform
  uint64_t seed = 1;
  std::string trace_path;

  bool by_rules = false;
  bool fill_first = true;
  bool check_values = true;
  bool json = false;
  bool quiet = false;
};

// Once this is set, no further operation starts.
inline std::atomic<bool> interrupted{false};

}  // namespace saekin::load
