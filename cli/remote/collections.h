#pragma once

#include <string>

#include "cli/remote/item.h"
#include "cli/remote/server.h"

namespace saekin::cli {

// Returns the name as Item::collection holds it. Throws std::invalid_argument if it is not valid.
std::string collection_named(const std::string& text);

// Creates the collection, and its scope if that is missing. Throws a Failure if the server refuses.
void create_collection(const Server& server, const NamedCollection& collection);

}  // namespace saekin::cli
