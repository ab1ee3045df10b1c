#pragma once

#include "cli/formats/item_sink.h"
#include "cli/formats/key_template.h"
#include "cli/formats/line_reader.h"

namespace saekin::cli {

// Reads JSON objects. If the file starts with an array or with an object of several lines, they may
// be laid out in any way, and lose their white space. Otherwise each line is one object, which
// keeps its bytes.
void read_json_records(LineReader& lines, const KeyTemplate& keys, const ItemSink& sink);

}  // namespace saekin::cli
