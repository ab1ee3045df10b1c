#include "server/setup/command_line.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <limits>
#include <stdexcept>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "server/version.h"
#include "storage/store.h"

namespace saekin::server {
namespace {

constexpr size_t threads_max = 1024;
constexpr size_t connections_max = size_t{1} << 24U;
constexpr size_t port_max = std::numeric_limits<uint16_t>::max();
constexpr size_t memory_mebibytes_max = storage::memory_bytes_max / mebibyte;
constexpr size_t item_limit_min = 1024;
constexpr size_t item_limit_max = 1024 * mebibyte;
// One connection may hold a request and a reply of the largest size, each with room to spare.
constexpr size_t items_buffered_min = 4;

std::optional<size_t> to_number(std::string_view text) {
  size_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && rest == end ? std::optional(number) : std::nullopt;
}

size_t parse_number(std::string_view text, size_t min, size_t max) {
  const std::optional<size_t> number = to_number(text);
  if (!number || *number < min || *number > max) {
    throw std::invalid_argument(
        fmt::format("'{}' is not a whole number from {} to {}", text, min, max));
  }
  return *number;
}

uint16_t parse_port(std::string_view text) {
  return static_cast<uint16_t>(parse_number(text, 0, port_max));
}

size_t parse_mebibytes(std::string_view text) {
  return parse_number(text, storage::memory_bytes_min / mebibyte, memory_mebibytes_max) * mebibyte;
}

size_t parse_item_limit(std::string_view text) {
  size_t unit = 1;
  if (text.ends_with('k') || text.ends_with('K')) {
    unit = 1024;
  } else if (text.ends_with('m') || text.ends_with('M')) {
    unit = mebibyte;
  }
  const std::optional<size_t> count = to_number(text.substr(0, text.size() - (unit > 1 ? 1 : 0)));
  if (!count || *count > item_limit_max / unit || *count * unit < item_limit_min) {
    throw std::invalid_argument(fmt::format("'{}' is not a size from 1k to 1024m", text));
  }
  return *count * unit;
}

// HOST, HOST:PORT, a bare IPv6 address, [IPV6] or [IPV6]:PORT.
ListenAddress parse_address(const std::string& text) {
  ListenAddress address{.host = text};
  const size_t colon = text.rfind(':');
  const bool has_port = text.starts_with('[') ? text.find("]:") != std::string::npos
                                              : std::ranges::count(text, ':') == 1;
  if (has_port) {
    address = {.host = text.substr(0, colon), .port = parse_port(text.substr(colon + 1))};
  }
  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  if (address.host.empty()) {
    throw std::invalid_argument(fmt::format("'{}' names no address", text));
  }
  return address;
}

// Adds an option whose every value is passed to `read`, which may throw std::invalid_argument.
CLI::Option* add_value(CLI::App& app, const std::string& names, const std::string& value_name,
                       const std::string& help, std::function<void(const std::string&)> read) {
  const auto read_all = [names, read = std::move(read)](const CLI::results_t& values) {
    try {
      std::ranges::for_each(values, read);
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(fmt::format("{}: {}", names, error.what()));
    }
    return true;
  };
  return app.add_option(names, read_all, help)->type_name(value_name)->take_all();
}

void add_network_options(CLI::App& app, Options& options) {
  using Text = const std::string&;
  add_value(app, "-l,--listen", "ADDRESS",
            "Addresses, each with an optional :PORT; * is all (default: loopback)",
            [&](Text text) { options.listen.push_back(parse_address(text)); })
      ->delimiter(',')
      ->envname("SAEKIN_DEFAULT_LISTEN");
  add_value(app, "-p,--port", "PORT", "TCP port; 0 takes any free one (default: 11211)",
            [&](Text text) { options.port = parse_port(text); });
  add_value(app, "-s,--unix-socket", "PATH", "Listen on a Unix socket, and not on TCP",
            [&](Text text) { options.unix_socket = text; });
  add_value(app, "-U,--udp-port", "0", "Only 0, which is off", [](Text text) {
    if (parse_port(text) != 0) {
      throw std::invalid_argument("UDP is not supported; give 0 or leave the option out");
    }
  });
  add_value(app, "-c,--conn-limit", "COUNT", "Most connections at once (default: 1024)",
            [&](Text text) { options.connections_max = parse_number(text, 1, connections_max); });
}

void add_memory_options(CLI::App& app, Options& options) {
  using Text = const std::string&;
  add_value(app, "-m,--memory-limit", "MIB",
            "Memory for items (default: 70% of the container's limit, else a quarter of RAM)",
            [&](Text text) { options.memory_bytes = parse_mebibytes(text); });
  add_value(app, "-I,--max-item-size", "SIZE", "Largest item, in bytes, k or m (default: 1m)",
            [&](Text text) { options.item_bytes_max = parse_item_limit(text); });
  app.add_flag_callback(
      "-M,--disable-evictions", [&] { options.evict = false; },
      "Refuse writes when memory is full, and evict nothing");
  add_value(app, "--buffer-limit", "MIB",
            "Memory for unfinished requests and unsent replies (default: 64, or 4 times -I)",
            [&](Text text) { options.buffer_bytes_max = parse_mebibytes(text); });
}

void add_process_options(CLI::App& app, Options& options) {
  using Text = const std::string&;
  add_value(app, "-t,--threads", "COUNT", "Worker threads (default: one for each usable core)",
            [&](Text text) { options.threads = parse_number(text, 1, threads_max); });
  add_value(app, "-u,--user", "NAME", "User to become when started as root",
            [&](Text text) { options.user = text; });
  app.add_flag("-v,--verbose", options.verbosity,
               "Log clients' mistakes; given twice, every connection too");
  app.set_version_flag("-V,--version", fmt::format("saekin {}", saekin_version));
}

// Applies the rules that involve more than one option.
void reconcile(const CLI::App& app, Options& options) {
  if (options.listen.empty()) {
    options.listen = Options().listen;
  }
  if (options.item_bytes_max > options.memory_bytes / 2) {
    throw std::runtime_error(
        fmt::format("the item size limit (-I, {} bytes) is more than half the memory (-m, {} MiB)",
                    options.item_bytes_max, options.memory_bytes / mebibyte));
  }
  const size_t buffer_bytes_min = items_buffered_min * options.item_bytes_max;
  if (app.count("--buffer-limit") != 0 && options.buffer_bytes_max < buffer_bytes_min) {
    throw std::runtime_error(fmt::format(
        "--buffer-limit must be at least {} times the item size limit (-I)", items_buffered_min));
  }
  options.buffer_bytes_max = std::max(options.buffer_bytes_max, buffer_bytes_min);
}

}  // namespace

std::optional<Options> parse_command_line(std::vector<std::string> arguments,
                                          const Machine& machine, std::ostream& out) {
  Options options;
  options.listen.clear();
  options.threads = std::min(machine.default_threads(), threads_max);
  options.memory_bytes =
      std::min(machine.default_memory_bytes() / mebibyte, memory_mebibytes_max) * mebibyte;

  CLI::App app("An in-memory key-value server that speaks memcached's binary protocol.", "saekin");
  add_network_options(app, options);
  add_memory_options(app, options);
  add_process_options(app, options);
  try {
    std::ranges::reverse(arguments);  // as CLI11 wants them
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request, out);
    return std::nullopt;
  }
  reconcile(app, options);
  return options;
}

}  // namespace saekin::server
