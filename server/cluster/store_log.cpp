#include "server/cluster/store_log.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

storage::FrameRun run_of(const replication::Frames& frames) {
  using Kind = storage::FileName::Kind;
  return {{frames.generation, frames.is_from_snapshot ? Kind::snapshot : Kind::journal},
          frames.offset,
          frames.bytes};
}

}  // namespace

StoreLog::StoreLog(Persistence& persistence, storage::Store& store, StoreTime& time,
                   ClusterView& view, Reload reload)
    : persistence_(persistence),
      data_(persistence.data()),
      store_(store),
      time_(time),
      view_(view),
      reload_(std::move(reload)),
      replica_(data_, store.engine(), store.rule_changer()) {}

StoreLog::Progress StoreLog::progress() {
  const storage::Journal& journal = data_.journal();
  const Position synced = journal.synced();  // This is read first, so that it is not the higher.
  return {journal.written(), synced, replica_.applied(), journal.is_full(),
          replica_.is_adopting_rules()};
}

StoreLog::Summary StoreLog::summary() {
  const storage::History history = data_.journal().history();
  return {.terms = history.terms(),
          .first = history.first_position(),
          .cut_min = history.walk_end(),
          .has_single_node_data = data_.has_single_node_data()};
}

bool StoreLog::append(const replication::Frames& frames) {
  try {
    return replica_.append(run_of(frames)) || refuse("the disk is full");
  } catch (const storage::BadFrames& error) {
    return refuse(error.what());
  }
}

void StoreLog::apply_through(Position committed) {
  replica_.apply_through(committed);
  if (replica_.applied() <= committed) {
    persistence_.gate().cluster()->set_settled(replica_.applied());
  }
}

bool StoreLog::cut(Position position) {
  const bool is_done = replica_.cut(position);
  if (!is_done) {
    reload_(position);
  }
  return is_done;
}

// A copy has files of its own, so a full disk harms nothing.
bool StoreLog::try_to_copy(auto step) {
  try {
    step();
    return true;
  } catch (const storage::BadFrames& error) {
    return refuse(error.what());
  } catch (const std::system_error& error) {
    return refuse(error.what());
  }
}

bool StoreLog::add_to_copy(const replication::Frames& frames) {
  return try_to_copy([&] {
    if (!copy_) {
      copy_.emplace(data_.folder(), data_.journal().folder_id());
    }
    copy_->add(run_of(frames));
  });
}

// If publishing fails half way, only a load can tell which data the folder now has.
bool StoreLog::finish_copy(Position end) {
  if (!copy_) {
    return false;
  }
  if (try_to_copy([&] { copy_->publish(end); })) {
    spdlog::info("received a full copy of {} bytes", copy_->bytes());
    ++view_.full_copies;
  }
  reload_(std::nullopt);
  return true;
}

void StoreLog::begin_term(uint64_t cluster_id, storage::Term term) {
  replica_.apply_through(data_.journal().end());
  time_.set(std::max(time_.now(), store_.clock().time_point()));
  replica_.lead(cluster_id, term, time_.now());
  ++view_.elections;
}

bool StoreLog::refuse(const std::string& reason) {
  if (std::exchange(last_refusal_, reason) != reason) {
    spdlog::error("cannot take the leader's data: {}. This node will keep trying", reason);
  }
  return false;
}

}  // namespace saekin::server
