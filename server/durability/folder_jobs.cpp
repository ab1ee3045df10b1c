#include "server/durability/folder_jobs.h"

#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/setup/process.h"
#include "server/setup/store_config.h"
#include "storage/journal/posix_folder.h"
#include "storage/recovery/copy.h"
#include "storage/recovery/load.h"
#include "storage/recovery/start_conditions.h"
#include "storage/recovery/verification.h"
#include "storage/store.h"

namespace saekin::server {
namespace {

// Loads the folder as a single node's start would, but changes no file.
void check_against_rules(storage::Verification& verification, const Options& options) {
  storage::Store store(store_config_for(options));
  storage::adopt_newer_rules(verification, store.engine(), options.may_drop_rules, std::nullopt);
  storage::load_folder(verification, options.data_dir, store.engine(), options.may_drop_rules, {});
}

}  // namespace

void run_folder_job(const Options& options, std::ostream& out) {
  if (!options.run_as.empty()) {
    // The server runs as this user, and must be able to open the copy.
    become_user(options.run_as);
  }
  const auto folder = storage::open_folder_to_read(options.data_dir);
  storage::Verification verification = storage::verify_folder(*folder);
  if (verification.is_new()) {
    throw std::runtime_error(options.data_dir + " holds no data of saekin's");
  }
  if (!verification.damage.empty() && options.job != Job::salvage) {
    throw std::runtime_error(fmt::to_string(fmt::join(verification.damage, "; ")));
  }
  for (const std::string& damage : verification.damage) {
    out << damage << '\n';
  }

  const std::string extent =
      fmt::format("{} entries, {} bytes", verification.entries, verification.bytes());
  if (options.job == Job::check) {
    if (verification.torn_tail) {
      out << *verification.torn_tail
          << ". Unless a server is writing it, the next start drops it\n";
    }
    if (!options.rules.empty()) {
      check_against_rules(verification, options);
    }
    out << fmt::format("{} is sound: {}\n", options.data_dir, extent);
    if (verification.is_of_cluster()) {
      out << fmt::format("it is a cluster's data, at term {} and position {}\n",
                         verification.history.last_term(), verification.position);
    }
    return;
  }
  storage::copy_valid_part(verification, *storage::open_folder_to_write(options.copy_dir));
  out << fmt::format(
      "copied {}, to {}. It lacks any later writes, so a server started on it may issue their ids "
      "again\n",
      extent, options.copy_dir);
}

}  // namespace saekin::server
