#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cli/remote/item.h"
#include "client/target.h"

namespace saekin::cli {

struct DumpRequest {
  bool wants_values = false;
  // An empty name is the default collection. Without a name, all collections are listed.
  std::optional<std::string> collection{};
  std::string prefix{};
};

struct DumpedItem {
  Item item;
  std::string kind;  // This is cache, kept, sequence, record or child.
  bool has_xattrs = false;
};

// Lists the server's items, in no order, after the named collections that hold them. Returns false
// if a key under the rules was changed in the meantime.
bool dump(const client::Target& target, const DumpRequest& request,
          const std::function<void(const NamedCollection&)>& on_collection,
          const std::function<void(const DumpedItem&)>& on_item);

}  // namespace saekin::cli
