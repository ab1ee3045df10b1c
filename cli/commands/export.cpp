#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/formats/export_format.h"
#include "cli/local/output_file.h"
#include "cli/local/progress.h"
#include "cli/remote/dump.h"

namespace saekin::cli {

ExitCode run(const Context& context, const Export& request) {
  OutputFile file(request.path);
  file.write_line(export_header(!request.collection && request.prefix.empty()));

  uint64_t items = 0;
  uint64_t items_with_xattrs = 0;
  Progress progress("items exported");
  const bool is_consistent = dump(
      context.server.target, {true, request.collection, request.prefix},
      [&](const NamedCollection& collection) { file.write_line(export_line(collection)); },
      [&](const DumpedItem& dumped) {
        file.write_line(export_line(dumped));
        items_with_xattrs += dumped.has_xattrs ? 1 : 0;
        progress.update(++items);
      });
  file.write_line(export_trailer(is_consistent, items));
  file.commit();

  tell(fmt::format("{} exported", items));
  if (items_with_xattrs != 0) {
    tell(fmt::format("{} of them had extended attributes, which only a backup keeps",
                     items_with_xattrs));
  }
  if (!is_consistent) {
    throw Failure(
        ExitCode::inconsistent,
        "the export is not consistent: keys under the rules were changed meanwhile, so an "
        "import may refuse some items. Pause the writers, or make a backup");
  }
  return ExitCode::success;
}

}  // namespace saekin::cli
