// The loop that serves every dialect. It parses a group of requests, prefetches their keys so that
// the cache misses overlap, and then runs them in order.

#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <new>
#include <optional>
#include <span>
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
  { D::name_of(request) } -> std::same_as<std::string_view>;  // This is for the slow log.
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
  // The first `run_count` requests have run. Each mark is how much work the turn had done then.
  size_t run_count = 0;
  std::array<size_t, size_max + 1> marks;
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

// Runs the parsed requests, and moves `position` on. Returns the turn's result if it has ended.
template <Dialect D>
std::optional<Progress> run_parsed(D& dialect, size_t& position,
                                   ParsedRequests<typename D::Request>& parsed, Context& context,
                                   protocol::Buffer& output) {
  const WorkBudget& budget = context.executor.budget();
  size_t index = 0;
  std::optional<Progress> ending;
  parsed.marks[0] = position + output.size() + budget.spent();
  for (; index < parsed.size && !ending; ++index) {
    const auto& request = parsed.requests[index];
    const bool is_turn_over = position >= input_bytes_per_turn ||
                              output.size() >= output_bytes_per_turn || budget.is_spent();
    if (is_turn_over && !D::is_incomplete(request)) {
      ending = {position, Pause::turn_over};
      break;
    }
    const Served served = dialect.run(request, parsed.keys[index], context, output);
    position += served.bytes;
    parsed.marks[index + 1] = position + output.size() + budget.spent();
    if (served.pause) {
      ending = {position, *served.pause, served.complaint};
    }
  }
  const bool is_last_incomplete = index != 0 && D::is_incomplete(parsed.requests[index - 1]);
  parsed.run_count = index - (is_last_incomplete ? 1 : 0);
  return ending;
}

// Reading the clock for each request would cost too much, so the group's time is given to the
// request that did the most work.
template <Dialect D>
[[gnu::noinline]] void note_slow_group(const ParsedRequests<typename D::Request>& parsed,
                                       RequestWatch::Clock::duration time, RequestWatch& watch) {
  const auto work_of = [&](size_t index) { return parsed.marks[index + 1] - parsed.marks[index]; };
  size_t heaviest = 0;
  for (size_t index = 1; index < parsed.run_count; ++index) {
    heaviest = work_of(index) > work_of(heaviest) ? index : heaviest;
  }
  watch.note_slow(time, D::name_of(parsed.requests[heaviest]), parsed.keys[heaviest],
                  parsed.run_count);
}

// Serves one turn, starting at `position` in the input. The result's consumed_bytes is where the
// next request starts, which may be beyond the end of the input.
template <Dialect D>
Progress serve_requests(D& dialect, std::string_view input, size_t position,
                        ParsedRequests<typename D::Request>& parsed, Context& context,
                        protocol::Buffer& output) {
  RequestWatch::Clock::time_point started_at = RequestWatch::Clock::now();
  while (position < input.size()) {
    const bool is_watched = context.executor.principal().is_admitted;
    parse_ahead(dialect, input.substr(position), context.executor, parsed);
    const std::optional<Progress> ending = run_parsed(dialect, position, parsed, context, output);

    const RequestWatch::Clock::time_point ended_at = RequestWatch::Clock::now();
    if (is_watched && parsed.run_count != 0) {
      context.watch.sample(std::span(parsed.keys).first(parsed.run_count));
      if (context.watch.is_slow(ended_at - started_at)) {
        note_slow_group<D>(parsed, ended_at - started_at, context.watch);
      }
    }
    if (ending) {
      return *ending;
    }
    started_at = ended_at;
  }
  return {position, Pause::needs_input};
}

}  // namespace saekin::server
