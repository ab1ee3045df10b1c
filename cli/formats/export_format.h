// An export is JSON Lines: a header, the named collections, the items, and a trailer. docs/cli.md
// specifies it.

#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/formats/item_sink.h"
#include "cli/formats/line_reader.h"
#include "cli/remote/dump.h"

namespace saekin::cli {

// An export is whole unless it is limited to a collection or a prefix.
std::string export_header(bool is_whole);
std::string export_line(const NamedCollection& collection);
std::string export_line(const DumpedItem& dumped);
std::string export_trailer(bool is_consistent, uint64_t items);

// Returns true if the export is whole, consistent and not edited. Lines written by hand need no
// header or trailer, but a file with a header and no trailer has been cut short, and is rejected.
bool read_export(LineReader& lines, const ItemSink& sink,
                 const std::function<void(const NamedCollection&)>& on_collection);

}  // namespace saekin::cli
