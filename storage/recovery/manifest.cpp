#include "storage/recovery/manifest.h"

#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <stdexcept>
#include <system_error>

#include "storage/base/key.h"
#include "storage/journal/layout.h"

namespace saekin::storage {
namespace {

struct StoredManifest {
  std::array<char, 8> magic = FileHeader::our_magic;
  uint32_t version = format_version;
  uint32_t reserved = 0;
  Manifest manifest{};
  uint64_t checksum = 0;
};

using ManifestBytes = std::array<char, sizeof(StoredManifest)>;
static_assert(sizeof(StoredManifest) == 48);

uint64_t checksum_of(const StoredManifest& stored) {
  const auto bytes = std::bit_cast<ManifestBytes>(stored);
  return hash_key({bytes.data(), offsetof(StoredManifest, checksum)}, 0);
}

void write_synced(Folder& folder, const std::string& name, const Manifest& manifest) {
  StoredManifest stored{.manifest = manifest};
  stored.checksum = checksum_of(stored);
  const auto bytes = std::bit_cast<ManifestBytes>(stored);
  const std::unique_ptr<File> file = folder.open(name, Folder::Access::create);
  file->write(0, {bytes.data(), bytes.size()});
  file->sync();
}

bool has_file(const Folder& folder, const std::string& name) {
  return std::ranges::count(folder.names(), name) != 0;
}

}  // namespace

uint64_t new_folder_id() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

bool has_manifest(const Folder& folder) {
  return has_file(folder, manifest_name);
}

std::optional<Manifest> read_manifest(Folder& folder) {
  ManifestBytes bytes{};
  folder.open(manifest_name, Folder::Access::read)->read(0, bytes);
  const auto stored = std::bit_cast<StoredManifest>(bytes);
  if (stored.checksum != checksum_of(stored)) {
    return std::nullopt;
  }
  if (stored.version != format_version) {
    throw std::runtime_error(folder.path_of(manifest_name) + " needs a newer saekin");
  }
  return stored.manifest;
}

void create_manifest(Folder& folder, const Manifest& manifest) {
  write_synced(folder, manifest_name, manifest);
  folder.sync();
}

void update_manifest(Folder& folder, const Manifest& manifest) {
  const std::string partial_name = manifest_name + ".partial";
  try {
    write_synced(folder, partial_name, manifest);
    folder.rename(partial_name, manifest_name);
    folder.sync();
  } catch (const std::system_error& error) {
    if (!is_shortage(error)) {
      throw;
    }
    // The next update reuses the partial file, if there is one.
  }
}

}  // namespace saekin::storage
