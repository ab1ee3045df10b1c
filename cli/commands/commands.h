// Each command is a struct of its arguments and an overload of run(). docs/cli.md describes them.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/commands/context.h"
#include "cli/local/failure.h"

namespace saekin::cli {

// In every command, an empty `collection` is the default one.

struct Get {
  std::string collection;
  std::string key;
  bool wants_one_page = false;
};

struct Set {
  std::string collection;
  std::string key;
  std::optional<std::string> value;  // If this is empty, the value is read from `path`.
  std::string path = "-";
  uint32_t flags = 0;
  uint32_t ttl_seconds = 0;
  bool adds = false;
};

struct Delete {
  std::string collection;
  std::string key;
};

struct Increment {
  std::string collection;
  std::string key;
  uint64_t delta = 1;
  std::optional<uint64_t> initial;
};

struct ListKeys {
  std::string collection;
  std::string prefix;
  bool ends_with_null = false;
};

struct RunBatch {
  std::string steps = "-";  // This is JSON, or the path of a file.
  std::string token;
  std::string prefix;
};

struct ShowStats {
  std::string group;
};

struct Top {
  uint32_t interval_seconds = 1;
  std::optional<uint64_t> count;
};

struct Export {
  std::string path = "-";
  std::optional<std::string> collection;  // If this is empty, all collections are exported.
  std::string prefix;
};

// These are the arguments that an import and a copy share.
struct LoadArguments {
  bool is_dry_run = false;
  std::string sequence;
  bool leaves_sequences = false;
};

struct Import {
  std::string path;
  std::string key_template;  // If this is empty, the file is an export.
  std::string format;        // If this is empty, the file's extension decides.
  std::string encoding;
  std::string collection;
  uint32_t flags = 0;
  uint32_t ttl_seconds = 0;
  uint64_t lines_to_skip = 0;
  std::string delimiter;
  std::vector<std::string> number_columns;
  std::vector<std::string> boolean_columns;
  std::vector<std::string> json_columns;
  bool keeps_existing = false;
  LoadArguments load;
};

struct Copy {
  client::Target source;
  bool replaces = false;
  LoadArguments load;
};

struct Backup {
  std::string folder;
};

struct ShowRules {};

struct ShowRulesStatus {};

struct ApplyRules {
  std::string path;  // If this is empty, the server reads its own file again.
  bool is_dry_run = false;
  bool may_drop = false;
};

struct ClusterJob {
  std::vector<std::string> server_flags;
};

ExitCode run(const Context& context, const Get& get);
ExitCode run(const Context& context, const Set& set);
ExitCode run(const Context& context, const Delete& removal);
ExitCode run(const Context& context, const Increment& increment);
ExitCode run(const Context& context, const ListKeys& listing);
ExitCode run(const Context& context, const RunBatch& batch);
ExitCode run(const Context& context, const ShowStats& stats);
ExitCode run(const Context& context, const Top& top);
ExitCode run(const Context& context, const Export& request);
ExitCode run(const Context& context, const Import& request);
ExitCode run(const Context& context, const Copy& copy);
ExitCode run(const Context& context, const Backup& backup);
ExitCode run(const Context& context, const ShowRules& request);
ExitCode run(const Context& context, const ShowRulesStatus& request);
ExitCode run(const Context& context, const ApplyRules& change);
ExitCode run(const Context& context, const ClusterJob& job);

using Command =
    std::variant<Get, Set, Delete, Increment, ListKeys, RunBatch, ShowStats, Top, Export, Import,
                 Copy, Backup, ShowRules, ShowRulesStatus, ApplyRules, ClusterJob>;

}  // namespace saekin::cli
