#include "cli/command_line.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include <CLI/CLI.hpp>

#include "cli/help_format.h"
#include "cli/option_kinds.h"

namespace saekin::cli {
namespace {

constexpr const char* main_footer =
    R"(Without a command, it shows a prompt, or runs the lines of its input.
COMMAND --help lists the options of a command.

The user can also be in SAEKIN_USER. The password comes from --password-file or
SAEKIN_PASSWORD, or else is asked for.

Exit codes: 0 success; 1 no such key; 2 a mistake in the command or a file;
3 refused; 4 no connection or login; 5 an export that is not consistent.)";

// Returns the command's parser, and the arguments that the parser must fill in.
template <typename Arguments>
std::pair<App&, Arguments&> add_command(App& parent, const char* name, const char* help,
                                        Invocation& invocation) {
  const auto arguments = std::make_shared<Arguments>();
  App* const app = parent.add_subcommand(name, help);
  app->callback([arguments, &invocation] { invocation.command = *arguments; });
  return {*app, *arguments};
}

// The names of the options start with `start`, which is -- or --from-.
void add_security_options(App& app, const std::string& start, client::Target& target,
                          std::string& password_file) {
  const bool is_main = start == "--";
  client::TlsSettings& tls = target.tls;
  const auto add_tls_file = [&](const char* name, const char* help, std::string& path) {
    return add_text(app, start + name, "FILE", help, [&path, &tls](const std::string& text) {
      path = text;
      tls.enabled = true;
    });
  };
  add_text(app, (is_main ? "-u," : "") + start + "user", "NAME", "Log in as this user",
           target.user);
  add_text(app, start + "password-file", "FILE", "Read the password from this file", password_file);
  app.add_flag_callback(
      start + "tls", [&tls] { tls.enabled = true; }, "Use TLS, and trust the system's authorities");
  add_tls_file("tls-ca", "Use TLS, and trust only these authorities", tls.authorities_file);
  CLI::Option* const certificate =
      add_tls_file("tls-cert", "Use TLS, and show this certificate", tls.certificate_file);
  add_tls_file("tls-key", "The certificate's private key", tls.key_file)->needs(certificate);
}

void add_connection_options(App& app, Invocation& invocation) {
  client::Target& target = invocation.server.target;
  target.timeout = std::chrono::seconds(30);
  add_text(app, "-H,--host", "HOST", "Server's name or address (default: 127.0.0.1)", target.host);
  add_number<uint16_t>(app, "-p,--port", "Server's port (default: 11211)", target.port, 1);
  add_text(app, "-s,--unix-socket", "PATH", "Server's Unix socket", target.unix_socket);
  add_security_options(app, "--", target, invocation.password_file);
  add_text(app, "--bucket", "NAME", "Server's --bucket, for collections", invocation.server.bucket);
  add_number<uint32_t>(app, "--timeout", "Seconds to wait for a silent server (default: 30)",
                       target.timeout, 1);
  app.set_help_all_flag("--help-all", "Print the help of every command");
  app.set_version_flag("-V,--version", "saekin-cli " SAEKIN_VERSION);
}

void add_key(App& app, auto& arguments) {
  add_text(app, "key", "", "The key", arguments.key)->required();
  add_collection(app, arguments.collection);
}

void add_item_commands(App& root, Invocation& invocation) {
  auto [getting, get] =
      add_command<Get>(root, "get", "Print a value, or all of a list", invocation);
  add_key(getting, get);
  getting.add_flag("--one-page", get.wants_one_page, "Do not follow the pages of a list");

  auto [setting, set] = add_command<Set>(root, "set", "Store a value", invocation);
  add_key(setting, set);
  CLI::Option* const value =
      add_text(setting, "value", "", "The value (default: standard input)",
               [&target = set.value](const std::string& text) { target = text; });
  add_text(setting, "--file", "FILE", "Read the value from this file", set.path)->excludes(value);
  add_number<uint32_t>(setting, "--ttl", "Expire after this many seconds", set.ttl_seconds);
  add_number<uint32_t>(setting, "--flags", "Store these flags", set.flags);
  setting.add_flag("--add", set.adds, "Refuse if the key exists");

  auto [deleting, removal] = add_command<Delete>(root, "delete", "Delete a key", invocation);
  add_key(deleting, removal);

  auto [counting, increment] =
      add_command<Increment>(root, "incr", "Add to a counter, or take an id", invocation);
  add_key(counting, increment);
  add_number<uint64_t>(counting, "delta", "The amount (default: 1)", increment.delta);
  add_number<uint64_t>(counting, "--initial", "Create a missing counter with this value",
                       increment.initial);

  auto [listing, keys] = add_command<ListKeys>(root, "keys", "List keys, in no order", invocation);
  add_text(listing, "prefix", "", "List only keys that start with this", keys.prefix);
  add_collection(listing, keys.collection);
  listing.add_flag("--null", keys.ends_with_null, "In a pipe, end each key with a zero byte");

  auto [batching, batch] = add_command<RunBatch>(root, "batch", "Run steps as one", invocation);
  add_text(batching, "steps", "", "The JSON, or its file (default: standard input)", batch.steps);
  add_text(batching, "--token", "TEXT", "Makes a retry safe (default: a random one)", batch.token);
  add_text(batching, "--prefix", "TEXT", "Prefix of batches (default: ask the server)",
           batch.prefix);
}

void add_load_options(App& app, LoadArguments& load) {
  app.add_flag("--dry-run", load.is_dry_run, "Check the items, and write nothing");
  CLI::Option* const sequence =
      add_text(app, "--sequence", "KEY", "Raise this sequence past the ids", load.sequence);
  app.add_flag("--no-sequence", load.leaves_sequences, "Raise no sequence past the ids")
      ->excludes(sequence);
}

void add_import_command(App& root, Invocation& invocation) {
  auto [app, request] =
      add_command<Import>(root, "import", "Load an export, or records in JSON or CSV", invocation);
  add_text(app, "file", "", "The file, or - for standard input", request.path)->required();
  CLI::Option* const key = add_text(app, "-k,--key", "TEMPLATE",
                                    "Key of each record, as in user::%id%", request.key_template);
  std::vector<CLI::Option*> for_records{
      add_text(app, "--format", "FORMAT", "Default: by the file's extension", request.format)
          ->check(CLI::IsMember({"csv", "json"})),
      add_collection(app, request.collection),
      add_number<uint32_t>(app, "--ttl", "Expire after this many seconds", request.ttl_seconds),
      add_number<uint32_t>(app, "--flags", "Store these flags", request.flags),
      add_text(app, "--delimiter", "CHAR", "Default: as in the header", request.delimiter),
      app.add_option("--number", request.number_columns, "This column holds numbers")
          ->type_name("COLUMN"),
      app.add_option("--boolean", request.boolean_columns, "This column holds true or false")
          ->type_name("COLUMN"),
      app.add_option("--json", request.json_columns, "This column holds JSON")
          ->type_name("COLUMN")};
  for (CLI::Option* const option : for_records) {
    option->needs(key)->allow_extra_args(false);
  }
  add_text(app, "--encoding", "NAME", "Such as UTF-16 (default: UTF-8)", request.encoding);
  add_number<uint64_t>(app, "--skip-lines", "Ignore the first lines", request.lines_to_skip);
  app.add_flag("--keep-existing", request.keeps_existing, "Do not replace items that exist");
  add_load_options(app, request.load);
}

// Reads HOST, HOST:PORT, [IPV6]:PORT, or the path of a Unix socket.
void read_address(const std::string& text, client::Target& target) {
  if (text.find('/') != std::string::npos) {
    target.unix_socket = text;
    return;
  }
  const size_t colon = text.rfind(':');
  const bool has_port =
      colon != std::string::npos && (text.find(':') == colon || text.rfind("]:") + 1 == colon);
  target.host = has_port ? text.substr(0, colon) : text;
  std::erase_if(target.host, [](char letter) { return letter == '[' || letter == ']'; });
  if (has_port) {
    target.port = decimal_number<uint16_t>("the port", text.substr(colon + 1), 1);
  }
}

void add_transfer_commands(App& root, Invocation& invocation) {
  auto [exporting, request] =
      add_command<Export>(root, "export", "Save items as JSON Lines", invocation);
  add_text(exporting, "file", "", "The file (default: standard output)", request.path);
  add_collection(exporting, request.collection, "Export only this collection");
  add_text(exporting, "--prefix", "TEXT", "Export only keys that start with this", request.prefix);

  add_import_command(root, invocation);

  auto [copying, copy] = add_command<Copy>(root, "copy", "Load a memcached's items", invocation);
  add_text(copying, "source", "", "HOST, HOST:PORT, or the path of a Unix socket",
           [&source = copy.source](const std::string& text) { read_address(text, source); })
      ->required();
  add_security_options(copying, "--from-", copy.source, invocation.source_password_file);
  copying.add_flag("--replace", copy.replaces, "Also replace items that exist");
  add_load_options(copying, copy.load);

  auto [saving, backup] =
      add_command<Backup>(root, "backup", "Copy and verify the server's data folder", invocation);
  add_text(saving, "folder", "", "A new or empty local folder", backup.folder)->required();
}

void add_monitoring_commands(App& root, Invocation& invocation) {
  auto [showing, stats] = add_command<ShowStats>(root, "stats", "Print statistics", invocation);
  add_text(showing, "group", "", "Such as settings, rules, hotkeys or slowlog", stats.group);

  auto [watching, top] = add_command<Top>(root, "top", "Watch the server until Ctrl-C", invocation);
  add_number<uint16_t>(watching, "--interval", "Seconds between screens (default: 1)",
                       top.interval_seconds, 1);
  add_number<uint64_t>(watching, "--count", "Stop after this many screens", top.count, 1);
}

void add_rules_commands(App& root, Invocation& invocation) {
  App& rules = *root.add_subcommand("rules", "Show or change the rules")->require_subcommand(1);
  add_command<ShowRules>(rules, "show", "Print the rules as JSON", invocation);
  add_command<ShowRulesStatus>(rules, "status", "Report on the latest change", invocation);
  auto [app, change] =
      add_command<ApplyRules>(rules, "apply", "Change the rules of the running server", invocation);
  add_text(app, "file", "", "The new rules (default: the server's own file)", change.path);
  app.get_option("file")->check(
      [](const std::string& path) { return path.empty() ? "the name is empty" : ""; });
  app.add_flag("--dry-run", change.is_dry_run, "Only report violations and the memory needed");
  app.add_flag("--drop-rules", change.may_drop, "Allow the removal of a constraint");
}

// Each option of a cluster's command is passed on as the server's flag of the same name.
void add_cluster_job(App& app, ClusterJob& job, const std::string& flag, const char* argument) {
  const auto pass_as = [&job](const std::string& name) -> OnText {
    return [&job, name](const std::string& text) { job.server_flags.push_back(name + '=' + text); };
  };
  if (argument != nullptr) {
    add_text(app, argument, "", "", pass_as(flag))->required();
  } else {
    job.server_flags.push_back(flag);
  }
  add_text(app, "--config", "FILE", "Take these options from a node's file", pass_as("--config"));
  add_text(app, "--cluster", "NAME", "The cluster's name", pass_as("--cluster"));
  add_text(app, "--etcd", "URLS", "The addresses of etcd", pass_as("--etcd"));
  for (const char* const name : {"--etcd-auth-file", "--etcd-ca", "--etcd-cert", "--etcd-key",
                                 "--peer-ca", "--peer-cert", "--peer-key"}) {
    add_text(app, name, "FILE", "As for the server", pass_as(name));
  }
}

void add_cluster_commands(App& root, Invocation& invocation) {
  App& cluster = *root.add_subcommand("cluster", "Show or change a cluster")->require_subcommand(1);
  const auto add = [&](const char* name, const char* help, const char* flag, const char* argument) {
    auto [app, job] = add_command<ClusterJob>(cluster, name, help, invocation);
    add_cluster_job(app, job, flag, argument);
  };
  add("status", "Print the leader and each node's condition", "--cluster-status", nullptr);
  add("switchover", "Make this node the leader", "--switchover", "node");
  add("min-copies", "Set how many nodes must hold a write", "--set-min-copies", "count");
}

void define_grammar(App& app, Invocation& invocation, bool is_in_prompt) {
  // The commands inherit these settings, so an option for connecting may follow a command.
  app.fallthrough()->require_subcommand(0, 1)->formatter(std::make_shared<HelpFormat>());
  if (!is_in_prompt) {
    add_connection_options(app, invocation);
  }
  add_item_commands(app, invocation);
  add_monitoring_commands(app, invocation);
  add_transfer_commands(app, invocation);
  add_rules_commands(app, invocation);
  add_cluster_commands(app, invocation);
  app.footer(is_in_prompt ? "help COMMAND lists the options of a command. quit leaves."
                          : main_footer);
}

// CLI11 would take such a value for a request for help or the version, or would drop it, and the
// command would seem to succeed.
void refuse_values_like_flags(const std::vector<std::string>& arguments) {
  const auto end = std::ranges::find(arguments, "--");
  for (auto word = arguments.begin(); word != end; ++word) {
    const bool is_longer_than_flag =
        word->size() > 2 && (word->starts_with("-h") || word->starts_with("-V"));
    if (is_longer_than_flag || *word == "++" || (*word == "-V" && word != arguments.begin())) {
      throw std::invalid_argument("put -- before a key or a value that starts with - or is ++");
    }
  }
}

}  // namespace

std::optional<Invocation> parse_arguments(std::vector<std::string> arguments, bool is_in_prompt) {
  Invocation invocation;
  App app("Reads, changes, loads and watches a Saekin server.", is_in_prompt ? "" : "saekin-cli");
  define_grammar(app, invocation, is_in_prompt);
  refuse_values_like_flags(arguments);
  std::ranges::reverse(arguments);  // CLI11 expects the arguments in reverse order.
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ExtrasError& error) {
    throw std::invalid_argument(std::string(error.what()) + ". --help lists what is possible");
  }
  return invocation;
}

std::vector<std::string> words_that_may_follow(const std::vector<std::string>& words) {
  Invocation unused;
  App root;
  define_grammar(root, unused, true);
  const App* app = &root;
  for (const std::string& word : words) {
    const auto named =
        app->get_subcommands([&](const App* each) { return each->check_name(word); });
    app = named.empty() ? app : named.front();
  }
  std::vector<std::string> following;
  for (const App* const command : app->get_subcommands({})) {
    following.push_back(command->get_name());
  }
  for (const CLI::Option* const option : app->get_options()) {
    for (const std::string& name : option->get_lnames()) {
      following.push_back("--" + name);
    }
  }
  return following;
}

}  // namespace saekin::cli
