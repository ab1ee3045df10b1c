#include "storage/recovery/cut.h"

#include <algorithm>
#include <vector>

#include "storage/journal/file_reader.h"
#include "storage/journal/file_writer.h"

namespace saekin::storage {

// The newest journal is emptied first. A load drops the empty journals that follow one without a
// seal, so no file needs to be removed here.
void cut_journals(Folder& folder, Manifest manifest, const FramePlace& place) {
  manifest.journal_generation = place.generation;
  update_manifest(folder, manifest);

  std::vector<FileName> names = list_data_files(folder);
  std::ranges::reverse(names);
  for (const FileName& name : names) {
    if (name.kind != FileName::Kind::journal || name.is_partial ||
        name.generation < place.generation) {
      continue;
    }
    const FileHeader header = FileReader(folder, name).header().value();
    FileWriter file(folder, name, header, folder.size_of(name.text()));
    file.cut(name.generation == place.generation ? place.offset : sizeof header,
             {header.clock, header.cas, header.clock_offset});
  }
}

}  // namespace saekin::storage
