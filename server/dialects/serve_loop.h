// The loop that serves every dialect. It parses a group of requests, prefetches their keys so that
// the cache misses overlap, and then runs them in order.

#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <new>
#include <string_view>
#include <type_traits>

#include "protocol/buffer.h"
#include "server/dialects/context.h"
#include "server/dialects/turn.h"

namespace saekin::server {

// What the loop needs from a dialect. An object of the type holds the state of one connection.
template <typename D>
concept Dialect = requires(D dialect, const typename D::Request& request, std::string_view input,
                           const storage::Key& key, Context& context, protocol::Buffer& output) {
  // Parses one request. The second argument is the one before it, if that has not been run yet.
  { dialect.parse(input, &request, context.executor) } -> std::same_as<typename D::Request>;
  { D::key_of(request, context.executor) } -> std::same_as<storage::Key>;
  { D::bytes_of(request) } -> std::same_as<size_t>;
  { D::is_incomplete(request) } -> std::same_as<bool>;
  // Whether the next request can be parsed before this one has been run.
  { D::allows_read_ahead(request) } -> std::same_as<bool>;
  // Runs any parsed request, even an incomplete or a bad one, and appends its reply.
  { dialect.run(request, key, context, output) } -> std::same_as<Served>;
};

// Requests that have been parsed and not yet run. It holds nothing between turns, so the
// connections of a thread share one.
template <typename Request>
struct ParsedRequests {
  static constexpr size_t size_max = storage::Store::prefetch_batch_size;

  std::array<Request, size_max> requests;
  std::array<storage::Key, size_max> keys;
  size_t size = 0;
};

// A login changes the limits on later requests, so nothing is parsed ahead until the client is in.
template <Dialect D>
[[gnu::flatten]] void parse_ahead(const D& dialect, std::string_view input,
                                  const Executor& executor,
                                  ParsedRequests<typename D::Request>& parsed) {
  const size_t size_max = executor.principal().is_admitted ? parsed.size_max : 1;
  const typename D::Request* previous = nullptr;
  size_t size = 0;
  while (size < size_max && !input.empty()) {
    // Building the request in place avoids a copy, which would wait for the parser's small stores.
    static_assert(std::is_trivially_destructible_v<typename D::Request>);
    const auto& request =
        *new (&parsed.requests[size]) typename D::Request(dialect.parse(input, previous, executor));
    parsed.keys[size] = D::key_of(request, executor);
    ++size;
    if (!D::allows_read_ahead(request)) {
      break;
    }
    input.remove_prefix(D::bytes_of(request));
    previous = &request;
  }
  parsed.size = size;
  executor.prefetch({parsed.keys.data(), size});
}

// Serves one turn, starting at `position` in the input. The result's consumed_bytes is where the
// next request starts, which may be beyond the end of the input.
template <Dialect D>
Progress serve_requests(D& dialect, std::string_view input, size_t position,
                        ParsedRequests<typename D::Request>& parsed, Context& context,
                        protocol::Buffer& output) {
  while (position < input.size()) {
    parse_ahead(dialect, input.substr(position), context.executor, parsed);
    for (size_t index = 0; index < parsed.size; ++index) {
      const auto& request = parsed.requests[index];
      const bool is_turn_over = position >= input_bytes_per_turn ||
                                output.size() >= output_bytes_per_turn ||
                                context.executor.budget().is_spent();
      if (is_turn_over && !D::is_incomplete(request)) {
        return {position, Pause::turn_over};
      }
      const Served served = dialect.run(request, parsed.keys[index], context, output);
      position += served.bytes;
      if (served.pause) {
        return {position, *served.pause, served.complaint};
      }
    }
  }
  return {position, Pause::needs_input};
}

}  // namespace saekin::server
