#include "cli/commands/top_screen.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>

#include <fmt/format.h>

namespace saekin::cli {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t rows_max = 5;

std::string in_units(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) {
    bytes /= 1024;
  }
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

std::string time_of_day(double unix_time) {
  const auto time = static_cast<std::time_t>(unix_time);
  std::tm local{};
  localtime_r(&time, &local);
  return fmt::format("{:02}:{:02}:{:02}", local.tm_hour, local.tm_min, local.tm_sec);
}

std::string key_of_entry(const Stats& entry) {
  const std::string collection = percent_decoded(entry.text("collection"));
  const bool is_named = !collection.empty() && collection != "_default._default";
  return percent_decoded(entry.text("key")) + (is_named ? " in " + collection : "");
}

Lines summary_lines(const Sample& before, const Sample& now) {
  const double seconds = std::chrono::duration<double>(now.time - before.time).count();
  // `stats reset` can make a counter go back.
  const auto rate = [&](const char* name) {
    return std::max(0.0, now.general.number(name) - before.general.number(name)) / seconds;
  };
  const auto bytes = [&](const char* name) { return in_units(now.general.number(name)); };
  const double reads = rate("get_hits") + rate("get_misses");
  const std::string hit_ratio =
      reads > 0 ? fmt::format("{:.1f}%", 100 * rate("get_hits") / reads) : "-";
  return {fmt::format("{}  items {}  connections {}  hit ratio {}",
                      time_of_day(now.general.number("time")), now.general.text("curr_items"),
                      now.general.text("curr_connections"), hit_ratio),
          fmt::format("per second: gets {:.0f}  sets {:.0f}  evictions {:.0f}  in {}  out {}",
                      rate("cmd_get"), rate("cmd_set"), rate("evictions"),
                      in_units(rate("bytes_read")), in_units(rate("bytes_written"))),
          fmt::format("memory: items {} of {}  kept {} of {}", bytes("bytes"),
                      bytes("limit_maxbytes"), bytes("kept_bytes"), bytes("limit_kept_bytes"))};
}

// Lists the rules or the collections that use the most memory.
Lines largest_users(const Stats& stats, const std::string& count_name) {
  Stats sizes = stats.under("bytes:");
  const auto bytes_of = [&](const auto& size) { return stats.number("bytes:" + size.first); };
  const auto shown = static_cast<ptrdiff_t>(std::min(sizes.all.size(), rows_max));
  std::ranges::partial_sort(sizes.all, sizes.all.begin() + shown, std::greater(), bytes_of);
  sizes.all.resize(static_cast<size_t>(shown));

  Lines rows;
  for (const auto& size : sizes.all) {
    const double quota = stats.number("quota:" + size.first);
    rows.push_back(fmt::format("{:>12} {:>10} {}  {}{}", in_units(bytes_of(size)),
                               stats.text(count_name + ':' + size.first), count_name, size.first,
                               quota > 0 ? "  (quota " + in_units(quota) + ')' : ""));
  }
  return rows;
}

// Describes the first entries of a group whose names are N:something.
Lines numbered_rows(const std::optional<Stats>& stats, std::string (*describe)(const Stats&)) {
  if (!stats) {
    return {"  (the server does not show these to this user)"};
  }
  Lines rows;
  for (size_t number = 0; number < rows_max; ++number) {
    if (const Stats entry = stats->under(std::to_string(number) + ':'); !entry.all.empty()) {
      rows.push_back(describe(entry));
    }
  }
  return rows;
}

std::string describe_hot_key(const Stats& entry) {
  return fmt::format("{:>10.0f}/s  {}", entry.number("requests_per_second"), key_of_entry(entry));
}

std::string describe_large_key(const Stats& entry) {
  return fmt::format("{:>12}  {}", in_units(entry.number("bytes")), key_of_entry(entry));
}

std::string describe_slow_request(const Stats& entry) {
  const std::string user = percent_decoded(entry.text("user"));
  return fmt::format("{:>9.1f} ms  {}  {} {}{}", entry.number("microseconds") / 1000,
                     time_of_day(entry.number("time")), entry.text("command"), key_of_entry(entry),
                     user.empty() ? "" : " by " + user);
}

Lines member_rows(const Stats& cluster) {
  constexpr std::string_view role_suffix = ":role";
  Lines rows;
  for (const auto& [name, role] : cluster.all) {
    if (name.ends_with(role_suffix)) {
      const std::string node = name.substr(0, name.size() - role_suffix.size());
      const bool is_in_sync = cluster.text(node + ":in_sync") == "1";
      rows.push_back(fmt::format("{:>12}  {:<8}  {:<11}  {}", node, role,
                                 is_in_sync ? "in sync" : "not in sync",
                                 cluster.text(node + ":address")));
    }
  }
  return rows;
}

}  // namespace

Lines top_screen(const Sample& before, const Sample& now) {
  Lines lines = summary_lines(before, now);
  const auto add_section = [&](const char* title, const Lines& rows) {
    if (!rows.empty()) {
      lines.insert(lines.end(), {"", title});
      lines.insert(lines.end(), rows.begin(), rows.end());
    }
  };
  add_section("Cluster", member_rows(now.cluster.value_or(Stats())));
  add_section("Memory by rule", largest_users(now.rules.value_or(Stats()), "entries"));
  add_section("Hot keys", numbered_rows(now.hot_keys, describe_hot_key));
  add_section("Slow requests", numbered_rows(now.slow_requests, describe_slow_request));
  add_section("Large keys", numbered_rows(now.large_keys, describe_large_key));
  add_section("Memory by collection", largest_users(now.collections.value_or(Stats()), "items"));
  return lines;
}

}  // namespace saekin::cli
