#include "server/cluster/membership_file.h"

#include <fstream>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "storage/journal/file_name.h"
#include "storage/recovery/manifest.h"

namespace saekin::server {
namespace {

using storage::Folder;

const std::string file_name = "CLUSTER";
// The file is rewritten in place, so that a full disk cannot stop an election. It lies within one
// sector, so a power cut leaves the old text or the new.
constexpr size_t file_bytes = 256;

std::string read_boot_id() {
  constexpr const char* path = "/proc/sys/kernel/random/boot_id";
  std::string id;
  if (!(std::ifstream(path) >> id)) {
    throw std::runtime_error(fmt::format("a cluster's node must be able to read {}", path));
  }
  return id;
}

}  // namespace

MembershipFile::MembershipFile(Folder& folder)
    : folder_(folder),
      boot_id_(read_boot_id()),
      membership_{.token = storage::new_folder_id()},
      exists_(folder.size_of(file_name) != 0) {
  if (exists_ && storage::list_data_files(folder).empty()) {
    folder.remove(file_name);  // The token stood for data that is gone.
    folder.sync();
    exists_ = false;
  }
  if (exists_) {
    read();
  }
}

void MembershipFile::save(const replication::Membership& membership) {
  membership_ = membership;
  write(/*has_stopped=*/false);
}

void MembershipFile::read() {
  std::string text(file_bytes, '\0');
  text.resize(folder_.open(file_name, Folder::Access::read)->read(0, text));
  try {
    const auto stored = nlohmann::json::parse(text);
    const auto id_of = [&](const char* name) {
      return std::stoull(stored.at(name).get<std::string>(), nullptr, 16);
    };
    const bool has_crashed = stored.at("boot_id") != boot_id_ && stored.at("stopped") != true;
    membership_ = {.cluster_id = id_of("cluster_id"),
                   .token = id_of("token"),
                   .highest_term = stored.at("highest_term").get<storage::Term>(),
                   .is_doubtful = stored.at("doubtful").get<bool>() || has_crashed};
  } catch (const std::exception&) {
    throw std::runtime_error(
        fmt::format("{}/{} is damaged. Remove it, and the node will join as a new member",
                    folder_.path(), file_name));
  }
}

void MembershipFile::write(bool has_stopped) {
  const nlohmann::json stored{{"cluster_id", fmt::format("{:016x}", membership_.cluster_id)},
                              {"token", fmt::format("{:016x}", membership_.token)},
                              {"highest_term", membership_.highest_term},
                              {"doubtful", membership_.is_doubtful},
                              {"boot_id", boot_id_},
                              {"stopped", has_stopped}};
  const std::string partial_name = file_name + ".partial";
  const auto file = exists_ ? folder_.open(file_name, Folder::Access::write)
                            : folder_.open(partial_name, Folder::Access::create);
  file->write(0, fmt::format("{:<{}}\n", stored.dump(), file_bytes - 1));
  file->sync();
  if (!exists_) {
    folder_.rename(partial_name, file_name);
    folder_.sync();
    exists_ = true;
  }
}

void refuse_folder_of_cluster(Folder& folder) {
  if (folder.size_of(file_name) != 0 && MembershipFile(folder).membership().cluster_id != 0) {
    throw std::runtime_error(
        folder.path() +
        " belongs to a cluster, so it needs --cluster. To use its data without "
        "the cluster, start on a copy that --backup-to has made");
  }
}

}  // namespace saekin::server
