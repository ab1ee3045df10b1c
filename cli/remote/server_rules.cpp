#include "cli/remote/server_rules.h"

#include <utility>

#include "cli/local/failure.h"
#include "storage/schema/catalog.h"

namespace saekin::cli {

std::string ask_for_catalog(const client::Target& target) {
  TextConversation conversation(target);
  conversation.send_line("rules show");
  const std::string line = receive_answer(conversation);
  protocol::text::Words words(line);
  if (words.take() != "RULES") {
    client::reject_reply(line);
  }
  return conversation.receive_data(take_number<size_t>(words));
}

ServerRules ServerRules::fetch(const client::Target& target) {
  try {
    if (std::optional<storage::Schema> schema = storage::decode_catalog(ask_for_catalog(target))) {
      return {std::move(*schema), std::nullopt};
    }
    return {{}, "they need a newer saekin-cli"};
  } catch (const Failure& failure) {
    return {{}, failure.what()};
  }
}

ServerRules::ServerRules(storage::Schema schema, std::optional<std::string> unknown_because)
    : unknown_because_(std::move(unknown_because)), table_(std::move(schema), 0) {
  for (const storage::CollectionName& name : table_.collections()) {
    // The only possible fault is that the scope or the collection has been created already.
    static_cast<void>(collections_.create_scope(name.scope));
    static_cast<void>(collections_.create(name, 0));
  }
  table_.bind(collections_);
}

storage::Key ServerRules::route(const std::string& collection, std::string_view key) const {
  if (collection.empty()) {
    return table_.route(key);
  }
  const std::optional<storage::CollectionName> name = storage::CollectionName::parse(collection);
  const storage::Collection* const found = name ? collections_.find(*name) : nullptr;
  return found != nullptr ? table_.route(found->id, key) : storage::Key{key};
}

const storage::RecordSchema* ServerRules::record_of(const storage::Key& key) const {
  return key.kind == storage::KeyKind::record ? table_[key.rule].record : nullptr;
}

}  // namespace saekin::cli
