#include "storage/recovery/backlog.h"

#include <algorithm>
#include <vector>

namespace saekin::storage {

void Backlog::trim(Folder& folder, Journal& journal, uint64_t bytes_max) const {
  const uint64_t snapshot_generation = journal.history().snapshot_generation();
  std::vector<FileName> names = list_data_files(folder);
  std::erase_if(names, [&](const FileName& name) {
    return name.kind != FileName::Kind::journal || name.generation >= snapshot_generation;
  });
  uint64_t bytes = 0;
  for (const FileName& name : names) {
    bytes += folder.size_of(name.text());
  }
  for (const FileName& name : names) {
    if (bytes <= bytes_max || name.generation >= pinned_generation_) {
      return;
    }
    bytes -= std::min(bytes, folder.size_of(name.text()));
    journal.forget_files_before(name.generation + 1);
    folder.remove(name.text());
  }
}

}  // namespace saekin::storage
