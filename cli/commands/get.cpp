#include <optional>
#include <string>
#include <string_view>

#include "cli/commands/commands.h"
#include "cli/local/value_printer.h"
#include "cli/remote/documents.h"
#include "cli/remote/server_rules.h"
#include "storage/json/body.h"
#include "storage/json/text.h"

namespace saekin::cli {
namespace {

// A page is {"ids":[…],"next":"__page::…"}, or the same with keys, records or totals.
struct Page {
  std::string_view opening;  // This ends with the bracket that opens the entries.
  std::string_view entries;
  std::optional<std::string> next;
};

std::optional<Page> page_in(const std::string& value) {
  namespace json = storage::json;
  if (!value.starts_with('{') || !is_json(value)) {
    return std::nullopt;
  }
  const json::Member list = json::first_member(value, 0);
  if (!list.exists || value[list.value] != '[') {
    return std::nullopt;
  }
  const std::string_view array = json::value_at(value, list.value);
  return Page{std::string_view(value).substr(0, list.value + 1), array.substr(1, array.size() - 2),
              storage::json::Body(value).string_at("next")};
}

// A stored value may look like the server's own answer, and only the rules can tell them apart.
bool is_lookup(const Context& context, const Get& get) {
  const ServerRules rules = ServerRules::fetch(context.server.target);
  const storage::Key key = rules.route(get.collection, get.key);
  return rules.unknown_because() || key.is_paged() || key.kind == storage::KeyKind::total;
}

bool has_limit(const std::string& key) {
  return key.find("?limit=") != std::string::npos || key.find("&limit=") != std::string::npos;
}

// Prints the entries of all the pages as one page.
void print_all_pages(Documents& documents, const std::string& collection, const Page& first) {
  JsonPrinter printer;
  printer.print(first.opening);
  printer.print(first.entries);
  bool has_entries = !first.entries.empty();
  for (std::optional<std::string> next = first.next; next;) {
    const std::string value = documents.get(collection, *next).value_or("");
    const std::optional<Page> page = page_in(value);
    if (!page) {
      throw Failure(ExitCode::refused, "the list has disappeared before its last page");
    }
    printer.print(has_entries && !page->entries.empty() ? "," : "");
    printer.print(page->entries);
    has_entries |= !page->entries.empty();
    next = page->next;
  }
  printer.print(R"(],"next":null})");
}

}  // namespace

ExitCode run(const Context& context, const Get& get) {
  Documents documents(context.server);
  const std::optional<std::string> value = documents.get(get.collection, get.key);
  if (!value) {
    throw Failure(ExitCode::not_found, get.key + ": there is no such key");
  }
  const bool has_options = get.key.find('?') != std::string::npos;
  if (has_options && value->starts_with(R"({"error":")") && is_lookup(context, get)) {
    const std::string mistake = storage::json::Body(*value).string_at("error").value_or(*value);
    throw Failure(ExitCode::mistake, get.key + ": " + mistake);
  }
  const std::optional<Page> page = page_in(*value);
  const bool has_more = page && page->next && page->next->starts_with(storage::page_prefix);
  if (has_more && !get.wants_one_page && !has_limit(get.key) && is_lookup(context, get)) {
    print_all_pages(documents, get.collection, *page);
  } else {
    print_value(*value);
  }
  context.end_value();
  return ExitCode::success;
}

}  // namespace saekin::cli
