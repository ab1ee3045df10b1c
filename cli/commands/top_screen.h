#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cli/remote/text_replies.h"

namespace saekin::cli {

// The statistics of a server at one time. A group is missing if the server has refused it.
struct Sample {
  std::chrono::steady_clock::time_point time;
  Stats general;
  std::optional<Stats> rules;
  std::optional<Stats> collections;
  std::optional<Stats> cluster;
  std::optional<Stats> hot_keys;
  std::optional<Stats> large_keys;
  std::optional<Stats> slow_requests;
};

// Returns the lines that `top` shows, with the rates between the two samples. They are not escaped.
std::vector<std::string> top_screen(const Sample& before, const Sample& now);

}  // namespace saekin::cli
