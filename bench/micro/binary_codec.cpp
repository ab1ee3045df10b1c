#include <string>

#include <benchmark/benchmark.h>

#include "protocol/binary/frame.h"
#include "protocol/binary/request.h"
#include "protocol/buffer.h"

namespace saekin::protocol::binary {
namespace {

constexpr size_t value_bytes_max = size_t{1024} * 1024;

void parse(benchmark::State& state, Opcode opcode, size_t extras_bytes, size_t value_bytes) {
  Buffer input;
  write_frame(input, {.opcode = opcode,
                      .extras = std::string(extras_bytes, '\0'),
                      .key = std::string(20, 'k'),
                      .value = std::string(value_bytes, 'v')});
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::ClobberMemory();
    benchmark::DoNotOptimize(parse_request(input.view(), value_bytes_max));
  }
}
BENCHMARK_CAPTURE(parse, get, Opcode::get, 0, 0);
BENCHMARK_CAPTURE(parse, set, Opcode::set, 8, 100);

void encode_hit(benchmark::State& state) {
  const std::string flags(4, '\0');
  const std::string value(static_cast<size_t>(state.range(0)), 'v');
  Buffer output;
  for ([[maybe_unused]] auto iteration : state) {
    output.clear();
    write_frame(output, {.magic = Magic::reply, .cas = 1, .extras = flags, .value = value});
    benchmark::DoNotOptimize(output);
  }
}
BENCHMARK(encode_hit)->Arg(100)->Arg(10'000);

}  // namespace
}  // namespace saekin::protocol::binary
