#pragma once

#include <string>

#include "cli/loading/load_plan.h"
#include "cli/local/failure.h"
#include "cli/remote/server.h"
#include "cli/remote/server_rules.h"

namespace saekin::cli {

struct LoadSettings {
  bool is_dry_run = false;
  bool keeps_existing = false;
  bool raises_sequences = true;
  std::string sequence{};  // If this is empty, each kind of record raises its obvious sequence.
};

// What a load may assume about its items.
enum class Source : uint8_t {
  records,            // The items bring no sequences, so their ids must raise the server's.
  server,             // The items come from a server, whose sequences may be behind their ids.
  consistent_server,  // The items are all that a server had at one instant.
};

// Creates the collections, raises the sequences, writes the items, and prints a summary.
ExitCode load(const Server& server, const ServerRules& rules, LoadPlan& plan,
              const LoadSettings& settings, Source source);

}  // namespace saekin::cli
