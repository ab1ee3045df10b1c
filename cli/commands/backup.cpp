#include <filesystem>
#include <optional>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.h"
#include "cli/local/file.h"
#include "cli/local/progress.h"
#include "cli/remote/text_replies.h"
#include "storage/journal/file_name.h"
#include "storage/journal/posix_folder.h"
#include "storage/recovery/copy.h"
#include "storage/recovery/manifest.h"
#include "storage/recovery/verification.h"

namespace saekin::cli {
namespace {

namespace fs = std::filesystem;

bool is_name_of_data_file(const std::string& name) {
  const std::optional<storage::FileName> parsed = storage::FileName::parse(name);
  return name == storage::manifest_name || (parsed && !parsed->is_partial);
}

void download_data_folder(const client::Target& target, const fs::path& folder) {
  TextConversation conversation(target);
  conversation.send_line("backup");
  std::optional<File> file;
  uint64_t bytes = 0;
  Progress progress("MiB received");
  for (std::string line; (line = receive_answer(conversation)) != "END";) {
    protocol::text::Words words(line);
    const std::string_view code = words.take();
    if (const std::string name(words.rest()); code == "FILE" && is_name_of_data_file(name)) {
      file = File::open_to_write(folder / name);
    } else if (code == "DATA" && file) {
      const std::string data = conversation.receive_data(take_number<size_t>(words));
      file->write(data);
      file->flush();
      bytes += data.size();
      progress.update(bytes >> 20U);
    } else {
      throw client::ConnectionError("the server has sent what no data folder has: " + line);
    }
  }
}

// A snapshot that ends during the download can remove a file, which then looks like damage.
std::string make_backup(const client::Target& target, storage::Folder& destination) {
  constexpr int attempts_max = 3;
  const fs::path incoming = fs::path(destination.path()) / "incoming";
  std::string damage;
  for (int attempt = 0; attempt < attempts_max; ++attempt) {
    fs::remove_all(incoming);
    fs::create_directory(incoming);
    fs::permissions(incoming, fs::perms::owner_all);
    download_data_folder(target, incoming);
    const auto received = storage::open_folder_to_read(incoming);
    storage::Verification verification = storage::verify_folder(*received);
    if (verification.damage.empty()) {
      storage::copy_valid_part(verification, destination);
      fs::remove_all(incoming);
      return fmt::format("{} entries, {} bytes", verification.entries, verification.bytes());
    }
    damage = fmt::to_string(fmt::join(verification.damage, "; "));
  }
  throw Failure(ExitCode::refused, "the server's files are damaged: " + damage);
}

}  // namespace

ExitCode run(const Context& context, const Backup& backup) {
  const bool existed = fs::exists(backup.folder);
  if (existed && !(fs::is_directory(backup.folder) && fs::is_empty(backup.folder))) {
    throw Failure(ExitCode::mistake, backup.folder + " is not an empty folder; name a new one");
  }
  const auto destination = storage::open_folder_to_write(backup.folder);
  std::string extent;
  try {
    extent = make_backup(context.server.target, *destination);
  } catch (...) {
    // The folder was empty, so all that it holds is from this attempt.
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(backup.folder, ignored)) {
      fs::remove_all(entry.path(), ignored);
    }
    if (!existed) {
      fs::remove(backup.folder, ignored);
    }
    throw;
  }
  print_line(fmt::format("verified and copied {}, to {}", extent, backup.folder));
  return ExitCode::success;
}

}  // namespace saekin::cli
