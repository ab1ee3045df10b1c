#include "server/cluster/streams.h"

#include <algorithm>
#include <chrono>

#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

using storage::FrameCursor;

constexpr std::chrono::minutes time_to_load_a_copy{10};
constexpr std::chrono::seconds time_between_clock_readings{1};

}  // namespace

void Streams::open(LinkId id, std::shared_ptr<PeerLink> link, const std::string& node,
                   std::optional<storage::Position> start) {
  streams_.insert_or_assign(id, Stream{std::move(link), node, start});
  pins_.erase(node);
}

Streams::Outcome Streams::pump() {
  Outcome outcome;
  for (auto& [id, stream] : streams_) {
    try {
      outcome.has_more |= pump(stream);
    } catch (const std::runtime_error& error) {
      spdlog::warn("cannot send the journal to {}: {}", stream.node, error.what());
      persistence_.snapshotter().request_soon();  // A snapshot replaces a damaged file.
      stream.has_ended = true;
      outcome.broken.push_back(id);
    }
  }
  return outcome;
}

void Streams::tick() {
  const replication::Time now = boot_time();
  for (auto& [id, stream] : streams_) {
    if (now >= stream.clock_sent_at + time_between_clock_readings && stream.link->is_idle()) {
      stream.clock_sent_at = now;
      stream.link->send(replication::ClockReading{
          time_.now().time_since_epoch(), std::chrono::system_clock::now().time_since_epoch()});
    }
    if (!stream.start && stream.cursor) {
      pins_[stream.node] = {stream.cursor->place().generation, now + time_to_load_a_copy};
    }
  }
  std::erase_if(pins_, [&](const auto& pin) { return pin.second.until < now; });
  pin_files();
}

// Returns whether it could send more at once.
bool Streams::pump(Stream& stream) {
  if (stream.has_ended || !stream.link->is_idle()) {
    return false;
  }
  if (!stream.cursor) {
    open_cursor(stream);
  }
  const storage::Position end = stream.start ? data_.journal().written() : stream.copy_end;
  if (!stream.cursor->has_reached(end)) {
    const storage::FrameRun run = stream.cursor->read(end);
    const bool is_from_snapshot = run.file.kind == storage::FileName::Kind::snapshot;
    stream.link->send(replication::Frames{persistence_.gate().cluster()->committed(),
                                          is_from_snapshot, run.file.generation, run.offset,
                                          run.bytes});
  }
  if (!stream.cursor->has_reached(end)) {
    return stream.link->is_idle();
  }
  if (!stream.start) {
    stream.link->send(replication::CopyEnd{end});
    stream.has_ended = true;
  }
  return false;
}

// A snapshot alone can break the rules, so a copy goes on to the present end of the journal.
void Streams::open_cursor(Stream& stream) {
  const storage::History history = data_.journal().history();
  if (stream.start) {
    stream.cursor = FrameCursor::after(data_.folder(), history, *stream.start);
  } else {
    spdlog::info("sending a full copy to {}", stream.node);
    stream.cursor = FrameCursor::at_snapshot(data_.folder(), history.snapshot_generation());
    stream.copy_end = data_.journal().written();
  }
  pin_files();
}

void Streams::pin_files() {
  uint64_t oldest = storage::Backlog::nothing_pinned;
  for (const auto& [id, stream] : streams_) {
    oldest = stream.cursor ? std::min(oldest, stream.cursor->place().generation) : oldest;
  }
  for (const auto& [node, pin] : pins_) {
    oldest = std::min(oldest, pin.generation);
  }
  data_.backlog().pin(oldest);
}

}  // namespace saekin::server
