#include "server/logging.h"

#include <algorithm>
#include <array>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

constexpr std::array levels{spdlog::level::info, spdlog::level::debug, spdlog::level::trace};

}  // namespace

void start_logging(size_t verbosity) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("saekin"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$ %v");
  set_verbosity(verbosity);
}

void set_verbosity(size_t verbosity) {
  spdlog::set_level(levels[std::min(verbosity, levels.size() - 1)]);
}

size_t verbosity() {
  return static_cast<size_t>(std::ranges::find(levels, spdlog::get_level()) - levels.begin());
}

}  // namespace saekin::server
