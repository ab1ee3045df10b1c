#include "cli/loading/load.h"

#include <utility>

#include <fmt/format.h>

#include "cli/loading/stage_writer.h"
#include "cli/local/terminal.h"
#include "cli/remote/collections.h"
#include "cli/remote/documents.h"
#include "cli/remote/text_replies.h"

namespace saekin::cli {
namespace {

std::vector<Item> sequences_to_raise(const LoadPlan& plan, const LoadSettings& settings,
                                     Source source) {
  if (!settings.raises_sequences ||
      (source == Source::consistent_server && settings.sequence.empty())) {
    return {};
  }
  SequencePlan::Raises raises = plan.sequences().raises(settings.sequence);
  for (const std::string& record : raises.unmatched_records) {
    const std::string doubt =
        fmt::format("cannot tell which sequence issues ids for \"{}\"", record);
    if (source == Source::records) {
      throw Failure(ExitCode::mistake, doubt + "; give --sequence KEY or --no-sequence");
    }
    tell(doubt + "; check that it is past them");
  }
  return std::move(raises.items);
}

void provide_collections(const Server& server, Documents& documents, const LoadPlan& plan,
                         bool is_dry_run) {
  std::vector<NamedCollection> missing;
  for (const auto& [name, declaration] : plan.collections) {
    if (documents.has_collection(name)) {
      continue;
    }
    if (!declaration) {
      throw Failure(ExitCode::mistake, "the server has no collection " + name);
    }
    missing.push_back(*declaration);
  }
  for (const NamedCollection& collection : missing) {
    if (!is_dry_run) {
      create_collection(server, collection);
      if (!documents.has_collection(collection.name)) {  // A pipeline needs the id in advance.
        throw Failure(ExitCode::refused,
                      "this node does not have the new collection yet; connect to the leader");
      }
    }
    print_line((is_dry_run ? "would create the collection " : "created the collection ") +
               collection.name);
  }
}

// A conflict means that the sequence is past the value already.
void raise_sequence(Documents& documents, const Item& sequence, bool is_dry_run) {
  if (!is_dry_run) {
    const std::string no_flags_or_expiry(2 * sizeof(uint32_t), '\0');
    const Frame reply = documents.call(sequence.collection, {.opcode = Opcode::set,
                                                             .extras = no_flags_or_expiry,
                                                             .key = sequence.key,
                                                             .value = sequence.value});
    if (!may_be_conflict(reply)) {
      require_success(reply, sequence.key + ", which --no-sequence leaves alone");
    }
  }
  print_line(fmt::format("{} {} only ids above {}", sequence.key,
                         is_dry_run ? "would issue" : "now issues", sequence.value));
}

double evictions_in(const Server& server) {
  TextConversation conversation(server.target);
  return ask_for_stats(conversation, "stats").number("evictions");
}

void print_summary(const LoadPlan& plan, bool is_dry_run) {
  const Tally& tally = plan.tally;
  std::string summary = is_dry_run ? fmt::format("dry run: {} to write", plan.size())
                                   : fmt::format("{} stored", tally.stored);
  if (tally.existing != 0) {
    summary += fmt::format(", {} left as they were", tally.existing);
  }
  if (tally.expired != 0) {
    summary += fmt::format(", {} expired", tally.expired);
  }
  print_line(fmt::format("{}, {} refused", summary, tally.refused));
}

}  // namespace

ExitCode load(const Server& server, const ServerRules& rules, LoadPlan& plan,
              const LoadSettings& settings, Source source) {
  if (rules.unknown_because()) {
    tell("the server's rules are not known (" + *rules.unknown_because() +
         "), so the items are written in their own order, and no sequence is raised");
  }
  const std::vector<Item> sequences = sequences_to_raise(plan, settings, source);
  Documents documents(server);
  provide_collections(server, documents, plan, settings.is_dry_run);
  // The sequences go first, so that no other client is issued an id that is about to be written.
  for (const Item& sequence : sequences) {
    raise_sequence(documents, sequence, settings.is_dry_run);
  }

  const double evictions_before = evictions_in(server);
  StageWriter writer(documents, rules, plan, source == Source::consistent_server);
  // Even a sequence that exists is set, because that can only raise it.
  writer.write(std::move(plan.sequence_items), Opcode::set);
  for (auto& [stage, items] : plan.items_by_stage) {
    writer.write(std::move(items), settings.keeps_existing ? Opcode::add : Opcode::set);
  }
  print_summary(plan, settings.is_dry_run);
  if (const double evicted = evictions_in(server) - evictions_before; evicted > 0) {
    tell(fmt::format("the server has evicted {:.0f} cache items meanwhile; its -m may be too small",
                     evicted));
  }
  return plan.tally.refused == 0 ? ExitCode::success : ExitCode::refused;
}

}  // namespace saekin::cli
