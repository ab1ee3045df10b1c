#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace saekin::server {

inline constexpr size_t mebibyte = size_t{1024} * 1024;

struct ListenAddress {
  static constexpr const char* every_address = "*";

  std::string host;  // a name, an address, every_address, or empty for loopback
  std::optional<uint16_t> port{};

  bool operator==(const ListenAddress&) const = default;
};

// How the server is to run. docs/options.md describes each member.
struct Options {
  std::vector<ListenAddress> listen{ListenAddress{}};
  uint16_t port = 11211;
  std::string unix_socket;  // if given, there is no TCP
  size_t threads = 1;
  size_t memory_bytes = 64 * mebibyte;
  size_t item_bytes_max = mebibyte;
  size_t buffer_bytes_max = 64 * mebibyte;
  size_t connections_max = 1024;
  bool evict = true;
  std::string user;
  int verbosity = 0;
};

}  // namespace saekin::server
