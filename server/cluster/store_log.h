#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/durability/persistence.h"
#include "server/durability/store_time.h"
#include "server/replication/ports.h"
#include "storage/replica/full_copy.h"
#include "storage/replica/replica.h"

namespace saekin::server {

// The protocol's Log, on the real store and data folder.
class StoreLog final : public replication::Log {
 public:
  using Position = storage::Position;
  // Asks for the folder to be loaded again, after it has been cut at the position if there is one.
  using Reload = std::function<void(std::optional<Position> cut_at)>;

  StoreLog(Persistence& persistence, storage::Store& store, StoreTime& time, ClusterView& view,
           Reload reload);

  Progress progress() override;
  Summary summary() override;
  void start_sync() override { persistence_.start_sync(); }
  bool append(const replication::Frames& frames) override;
  void apply_through(Position committed) override;
  bool cut(Position position) override;
  void abandon_copy() override { copy_.reset(); }
  bool add_to_copy(const replication::Frames& frames) override;
  bool finish_copy(Position end) override;
  void begin_term(uint64_t cluster_id, storage::Term term) override;
  void end_term() override { replica_.stop_leading(); }

 private:
  bool try_to_copy(auto step);
  bool refuse(const std::string& reason);

  Persistence& persistence_;
  storage::DataFolder& data_;
  storage::Store& store_;
  StoreTime& time_;
  ClusterView& view_;
  const Reload reload_;
  storage::Replica replica_;
  std::optional<storage::FullCopy> copy_;
  std::string last_refusal_;
};

}  // namespace saekin::server
