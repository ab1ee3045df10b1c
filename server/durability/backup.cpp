#include "server/durability/backup.h"

#include <stdexcept>

#include "server/durability/persistence.h"

namespace saekin::server {

Backup::Backup(Persistence& persistence)
    : persistence_(persistence), image_(persistence.data().folder(), persistence.data().journal()) {
  if (++persistence.running_backups() > running_max) {
    --persistence.running_backups();
    throw std::runtime_error("4 backups are running already");
  }
}

Backup::~Backup() {
  --persistence_.running_backups();
}

std::optional<Backup::Piece> Backup::read() {
  std::optional<Piece> piece = image_.read();
  const Snapshotter::Attempts& compactions = persistence_.snapshotter().compactions();
  if (compactions.is_running || compactions_ended() != compactions_before_) {
    throw std::runtime_error("the server is compacting its data folder; try again later");
  }
  return piece;
}

uint64_t Backup::compactions_ended() const {
  const Snapshotter::Attempts& compactions = persistence_.snapshotter().compactions();
  return compactions.finished + compactions.failed;
}

}  // namespace saekin::server
