#include "server/setup/read_options.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "server/setup/cluster_options.h"
#include "server/setup/command_line.h"
#include "server/setup/config_file.h"
#include "server/setup/extended.h"
#include "server/setup/rules_file.h"
#include "server/setup/strings.h"
#include "storage/engine/config.h"

namespace saekin::server {
namespace {

using Settings = std::vector<Setting>;

// Returns the last setting of the option, because it overrides earlier ones. Returns null if there
// is none.
const Setting* find_setting(const Settings& settings, std::string_view name) {
  const auto found = std::find_if(settings.rbegin(), settings.rend(), [name](const Setting& each) {
    return each.option->name == name;
  });
  return found != settings.rend() ? &*found : nullptr;
}

// Copies settings from `weaker`, but only for options that `settings` does not already have.
void fall_back_on(const Settings& weaker, Settings& settings) {
  const Settings stronger = settings;
  std::ranges::copy_if(weaker, std::back_inserter(settings), [&](const Setting& setting) {
    return find_setting(stronger, setting.option->name) == nullptr;
  });
}

void apply_setting(const Setting& setting, Options& options) {
  if (setting.value.empty()) {
    throw std::runtime_error(setting.origin + ": a value is missing");
  }
  if (setting.option->apply == nullptr) {
    options.ignored_options.emplace_back(setting.option->name);
    return;
  }
  try {
    setting.option->apply(options, setting.value);
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("{}: {}", setting.origin, error.what()));
  }
}

// memcached reads these flags with atoi(), so deployments pass values such as "64 -c 100" or
// "1024conns" without noticing. Only the start of such a value is used.
void drop_text_after_number(Setting& setting, std::vector<std::string>& ignored) {
  const std::string_view letter = setting.option->letter;
  if (letter.empty() || std::string_view("mpctbU").find(letter) == std::string_view::npos) {
    return;
  }
  const std::string value = setting.value;
  const size_t digits = value.find_first_not_of("0123456789");
  for (const size_t length : {value.size(), value.find_first_of(blanks), digits}) {
    try {
      Options trial;
      setting.option->apply(trial, value.substr(0, length));
    } catch (const std::invalid_argument&) {
      continue;
    }
    if (length < value.size()) {
      setting.value = value.substr(0, length);
      ignored.emplace_back(trim(std::string_view(value).substr(length)));
    }
    return;
  }
}

Options defaults_for(const Machine& machine) {
  const auto in_whole_mebibytes = [](size_t bytes) {
    return std::min(bytes, storage::memory_bytes_max) / mebibyte * mebibyte;
  };
  Options options;
  options.threads = std::min(machine.default_threads(), threads_max);
  options.memory_bytes = in_whole_mebibytes(machine.default_memory_bytes());
  options.machine_memory_bytes = machine.usable_memory_bytes();
  options.memory_bytes_ceiling = in_whole_mebibytes(machine.memory_bytes_ceiling());
  return options;
}

void reconcile_sizes(Options& options, bool has_buffer_limit) {
  if (options.item_bytes_max > options.memory_bytes / 2) {
    throw std::runtime_error(
        fmt::format("the item size limit (-I, {} bytes) is more than half the memory (-m, {} MiB)",
                    options.item_bytes_max, options.memory_bytes / mebibyte));
  }
  const size_t buffer_bytes_min = items_buffered_min * options.item_bytes_max;
  if (has_buffer_limit && options.buffer_bytes_max < buffer_bytes_min) {
    throw std::runtime_error(fmt::format(
        "--buffer-limit must be at least {} times the item size limit (-I)", items_buffered_min));
  }
  options.buffer_bytes_max = std::max(options.buffer_bytes_max, buffer_bytes_min);
}

void check_tls(const TlsOptions& tls) {
  if (tls.enabled && tls.chain_file.empty()) {
    throw std::runtime_error("-Z needs a certificate: give -o ssl_chain_cert=FILE");
  }
  const bool checks_clients = tls.client_certificates != ClientCertificates::ignored;
  if (!tls.enabled && (!tls.chain_file.empty() || !tls.key_file.empty() || checks_clients)) {
    throw std::runtime_error("ssl_ options are given, but TLS is off: add -Z, or leave them out");
  }
  if (checks_clients && tls.authorities_file.empty()) {
    throw std::runtime_error("ssl_verify_mode needs the authorities to trust: give ssl_ca_cert");
  }
}

void check_metrics(const Options& options) {
  const MetricsOptions& metrics = options.metrics;
  if ((metrics.requires_tls || metrics.requires_login) && !metrics.port) {
    throw std::runtime_error("--metrics-tls and --metrics-login need a port: give --metrics-port");
  }
  if (metrics.requires_tls && !options.tls.enabled) {
    throw std::runtime_error("--metrics-tls needs a certificate: give -Z -o ssl_chain_cert=FILE");
  }
  if (metrics.requires_login && !options.login.is_required()) {
    throw std::runtime_error("--metrics-login needs users: give -Y FILE");
  }
}

void choose_job(const Settings& settings, Options& options) {
  for (const auto& [name, job] : {std::pair{"check-data", Job::check},
                                  {"backup-to", Job::back_up},
                                  {"salvage-to", Job::salvage}}) {
    if (const Setting* const setting = find_setting(settings, name)) {
      if (std::exchange(options.job, job) != Job::serve) {
        throw std::runtime_error(
            "give only one of --health, --check-data, --backup-to and --salvage-to");
      }
      (job == Job::check ? options.data_dir : options.copy_dir) = setting->value;
    }
  }
  for (const auto& [name, job] : {std::pair{"cluster-status", Job::cluster_status},
                                  {"switchover", Job::switchover},
                                  {"set-min-copies", Job::set_min_copies},
                                  {"force-leader", Job::force_leader}}) {
    const Setting* const setting = find_setting(settings, name);
    if (setting != nullptr && std::exchange(options.job, job) != Job::serve) {
      throw std::runtime_error(setting->origin + " cannot be given with another command");
    }
  }
  for (const char* const name : {"fsync", "drop-rules", "backup-to", "salvage-to"}) {
    if (const Setting* const setting = find_setting(settings, name);
        setting != nullptr && options.data_dir.empty()) {
      throw std::runtime_error(setting->origin + " needs a data folder: give --data-dir DIR");
    }
  }
}

}  // namespace

std::optional<Options> read_options(std::vector<std::string> arguments,
                                    const Environment& environment, const Machine& machine,
                                    std::ostream& out) {
  // A container's command often starts with the program's name.
  bool is_called_memcached = false;
  while (!arguments.empty() &&
         (arguments.front() == "memcached" || arguments.front() == "saekin")) {
    is_called_memcached |= arguments.front() == "memcached";
    arguments.erase(arguments.begin());
  }
  std::optional<CommandLine> flags =
      read_command_line(std::move(arguments), out, is_called_memcached);
  if (!flags) {
    return std::nullopt;
  }

  Options options = defaults_for(machine);
  options.ignored_arguments = flags->other_arguments;
  for (Setting& setting : flags->settings) {
    drop_text_after_number(setting, options.ignored_arguments);
  }
  Settings settings;
  const auto add_source = [&](const Settings& source) {
    fall_back_on(expand_extended(source, options.ignored_options), settings);
  };
  add_source(flags->settings);
  add_source(read_environment(environment, options.unknown_variables));
  if (const Setting* config = find_setting(settings, "config"); config && !config->value.empty()) {
    add_source(read_config_file(config->value));
  }
  add_source(read_defaults(environment));
  for (const Setting& setting : settings) {
    apply_setting(setting, options);
  }

  if (const Setting* const check = find_setting(settings, "check-rules")) {
    if (options.job == Job::ask_health) {
      throw std::runtime_error("give only one of --health and --check-rules");
    }
    options.rules = read_rules_file(check->value);
    out << fmt::format("{}: {}\n", check->value, summarise(options.rules));
    choose_job(settings, options);
    return options.job != Job::serve ? std::optional(options) : std::nullopt;
  }
  choose_job(settings, options);
  // A file of settings that names the rules must not make a check load all the data.
  const bool checks_by_rules =
      options.job == Job::check && find_setting(flags->settings, "rules") != nullptr;
  complete_cluster_options(options);
  const bool needs_rules = options.job == Job::serve || options.job == Job::force_leader;
  if ((needs_rules || checks_by_rules) && !options.rules_file.empty()) {
    options.rules = read_rules_file(options.rules_file);
  }
  if (options.job != Job::serve) {
    return options;
  }

  if (options.listen.empty()) {
    options.listen.push_back({});
  }
  read_login(environment, options.login);
  if (const auto file = environment.find("MEMCACHED_PORT_FILENAME"); file != environment.end()) {
    options.port_file = file->second;
  }
  reconcile_sizes(options, find_setting(settings, "buffer-limit") != nullptr);
  check_tls(options.tls);
  check_metrics(options);
  return options;
}

}  // namespace saekin::server
