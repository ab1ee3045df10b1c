#include <string>

#include <benchmark/benchmark.h>

#include "protocol/text/meta_flags.h"
#include "protocol/text/request.h"

namespace saekin::protocol::text {
namespace {

void parse_text(benchmark::State& state, const std::string& input) {
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::ClobberMemory();
    benchmark::DoNotOptimize(parse_request(input, {}, {.data_bytes_max = 1024}));
  }
}
BENCHMARK_CAPTURE(parse_text, get, "get " + std::string(20, 'k') + "\r\n");
BENCHMARK_CAPTURE(parse_text, set,
                  "set " + std::string(20, 'k') + " 0 0 100\r\n" + std::string(100, 'v') + "\r\n");

void parse_meta_flags(benchmark::State& state) {
  const std::string words = "v f k T30";
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::ClobberMemory();
    benchmark::DoNotOptimize(MetaFlags(words));
  }
}
BENCHMARK(parse_meta_flags);

}  // namespace
}  // namespace saekin::protocol::text
