#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace saekin::server {

inline constexpr size_t threads_max = 1024;

// The tightest limits of the process's control groups and their ancestors, in v1 or v2.
struct ContainerLimits {
  std::optional<size_t> memory_bytes;
  std::optional<size_t> cores;  // the CPU quota, rounded up
};

// `root` is where /proc and /sys are found.
ContainerLimits read_container_limits(const std::filesystem::path& root);

// What the defaults are derived from.
struct Machine {
  size_t cores = 1;  // that the process may be scheduled on
  size_t ram_bytes = 0;
  ContainerLimits container{};

  static Machine inspect();

  size_t default_threads() const;
  size_t default_memory_bytes() const;
};

}  // namespace saekin::server
