#pragma once

#include <functional>

#include "cli/remote/item.h"
#include "client/target.h"

namespace saekin::cli {

// Reads every item of a running memcached, with its flags and its expiry. An item that disappears
// between the listing of the keys and its get is left out.
void read_memcached_items(const client::Target& source, const std::function<void(Item&)>& on_item);

}  // namespace saekin::cli
