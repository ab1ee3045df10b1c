// The two commands that load many items: import and copy.

#include <absl/strings/ascii.h>

#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/commands/expiry.h"
#include "cli/formats/csv_records.h"
#include "cli/formats/export_format.h"
#include "cli/formats/json_records.h"
#include "cli/loading/load.h"
#include "cli/remote/memcached_items.h"

namespace saekin::cli {
namespace {

LoadSettings settings_of(const LoadArguments& arguments, bool keeps_existing) {
  return {.is_dry_run = arguments.is_dry_run,
          .keeps_existing = keeps_existing,
          .raises_sequences = !arguments.leaves_sequences,
          .sequence = arguments.sequence};
}

std::optional<char> delimiter_named(const std::string& name) {
  if (name == "tab" || name == "\\t") {
    return '\t';
  }
  if (name.size() > 1 || name == "\"") {
    throw Failure(ExitCode::mistake, "--delimiter takes one ASCII character, or the word tab");
  }
  return name.empty() ? std::nullopt : std::optional(name.front());
}

bool is_csv(const Import& request) {
  const bool has_csv_option = !request.delimiter.empty() || !request.number_columns.empty() ||
                              !request.boolean_columns.empty() || !request.json_columns.empty();
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(request.path).extension().string());
  const bool is_named_csv =
      request.format.empty() ? extension == ".csv" || extension == ".tsv" : request.format == "csv";
  if (has_csv_option && !is_named_csv) {
    throw Failure(ExitCode::mistake, "the options for columns need --format csv");
  }
  return is_named_csv;
}

void read_records(const Import& request, LineReader& lines, const ServerRules& rules,
                  const ItemSink& plan) {
  const KeyTemplate keys(request.key_template);
  const uint32_t expiry = expiry_after(request.ttl_seconds);
  const std::string example = keys.example();
  const storage::Key example_key = rules.route(request.collection, example);
  const storage::RecordSchema* const record = rules.record_of(example_key);
  if (!example_key.is_always_kept() && !rules.table().schema().records.empty()) {
    tell("no rule declares a key such as " + example + ", so these will be cache items");
  }
  const auto complete = [&](Item& item) {
    // Where records have no prefix, a key with another kind of id would silently be a cache item.
    if (record != nullptr && !rules.route(request.collection, item.key).is_declared()) {
      return plan.refuse(item.line, "the key has no id that the record's rule allows");
    }
    item.collection = request.collection;
    item.flags = request.flags;
    item.expiry = expiry;
    plan.add(item);
  };
  const ItemSink sink{complete, plan.refuse};
  if (!is_csv(request)) {
    return read_json_records(lines, keys, sink);
  }
  const CsvSettings settings{
      delimiter_named(request.delimiter),
      {request.number_columns, request.boolean_columns, request.json_columns}};
  read_csv_records(lines, keys, settings, record, sink);
}

}  // namespace

ExitCode run(const Context& context, const Import& request) {
  context.require_readable(request.path);
  LineReader lines(request.path, request.encoding);
  while (lines.number() < request.lines_to_skip && lines.next()) {
  }
  const ServerRules rules = ServerRules::fetch(context.server.target);
  LoadPlan plan(rules, request.load.is_dry_run);
  const ItemSink sink{
      [&](Item& item) { plan.add(item); },
      [&](uint64_t line, std::string_view reason) { plan.tally.refuse({.line = line}, reason); }};

  Source source = Source::records;
  if (request.key_template.empty()) {
    const auto declare = [&](const NamedCollection& collection) { plan.declare(collection); };
    source = read_export(lines, sink, declare) ? Source::consistent_server : Source::server;
  } else {
    read_records(request, lines, rules, sink);
  }
  // An earlier command in a pipe may have failed.
  if (lines.number() == 0) {
    throw Failure(ExitCode::mistake, "the input is empty");
  }
  return load(context.server, rules, plan, settings_of(request.load, request.keeps_existing),
              source);
}

ExitCode run(const Context& context, const Copy& copy) {
  const ServerRules rules = ServerRules::fetch(context.server.target);
  LoadPlan plan(rules, copy.load.is_dry_run);
  read_memcached_items(copy.source, [&](Item& item) { plan.add(item); });
  return load(context.server, rules, plan, settings_of(copy.load, !copy.replaces), Source::server);
}

}  // namespace saekin::cli
