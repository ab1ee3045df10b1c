#include "server/durability/persistence.h"

#include <spdlog/spdlog.h>

#include "server/durability/disk_failure.h"
#include "server/setup/logging.h"

namespace saekin::server {
namespace {

storage::DataFolder::Config folder_config(const Options& options,
                                          const std::optional<storage::ClusterStart>& cluster) {
  return {.sync_policy = options.sync_policy,
          .may_drop_rules = options.may_drop_rules,
          .reporter = log_reporter(),
          .cluster = cluster};
}

}  // namespace

Persistence::Persistence(const Options& options, storage::Store& store, storage::Folder& folder,
                         const std::optional<storage::ClusterStart>& cluster)
    : data_(folder, store.engine(), folder_config(options, cluster)),
      gate_(data_.journal(), sync_wakeup_, snapshot_wakeup_, cluster ? &commit_gate_ : nullptr),
      snapshotter_(data_, gate_, snapshot_wakeup_, options.cluster.backlog_bytes),
      sync_thread_([this](const std::stop_token& stop) { sync_when_woken(stop); }),
      snapshot_thread_(
          [this](const std::stop_token& stop) { or_exit([&] { snapshotter_.run(stop); }); }) {
  const bool always = options.sync_policy == storage::SyncPolicy::always;
  spdlog::info("loaded {} items from {}; syncing {}", store.statistics().items, options.data_dir,
               always ? "before each reply" : "each second");
}

void Persistence::tick(storage::TimePoint now) {
  or_exit([&] { data_.tick(now); });
  gate_.tick();
  sync_wakeup_.signal();
  snapshot_wakeup_.signal();
}

void Persistence::close() {
  snapshot_thread_ = {};
  sync_thread_ = {};
  or_exit([&] { data_.close(); });
}

std::chrono::nanoseconds Persistence::sync_time() const {
  const replication::Time began_at = sync_began_at_;
  return began_at != replication::Time() ? boot_time() - began_at : began_at;
}

void Persistence::sync_when_woken(const std::stop_token& stop) {
  while (sync_wakeup_.wait(stop)) {
    sync_began_at_ = boot_time();
    or_exit([&] { data_.journal().sync(); });
    sync_began_at_ = replication::Time();
    gate_.on_synced();
  }
}

}  // namespace saekin::server
