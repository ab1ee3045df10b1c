#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/remote/text_replies.h"
#include "client/target.h"
#include "storage/schema/collections.h"
#include "storage/schema/rule_table.h"

namespace saekin::cli {

// Returns the server's rules as JSON. Throws a Failure if the server refuses.
std::string ask_for_catalog(const client::Target& target);

// The rules of a server, with which a client can tell what a key means there.
class ServerRules {
 public:
  // If the server does not show its rules, the result has none, and unknown_because() says why.
  static ServerRules fetch(const client::Target& target);

  const std::optional<std::string>& unknown_because() const { return unknown_because_; }
  const storage::RuleTable& table() const { return table_; }

  // `key` must outlive the result.
  storage::Key route(const std::string& collection, std::string_view key) const;
  // Returns the kind of record that the key names, or null if it names no record.
  const storage::RecordSchema* record_of(const storage::Key& key) const;

 private:
  ServerRules(storage::Schema schema, std::optional<std::string> unknown_because);

  std::optional<std::string> unknown_because_;
  storage::RuleTable table_;
  storage::Collections collections_;  // These have rules. Their ids are not the server's.
};

}  // namespace saekin::cli
