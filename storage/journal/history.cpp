#include "storage/journal/history.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace saekin::storage {
namespace {

constexpr uint64_t bytes_between_places = uint64_t{1024} * 1024;

struct StoredTermStart {
  uint64_t cluster_id;
  Position position;
};

}  // namespace

void History::note_term(const TermStart& start) {
  if (start.term <= last_term()) {
    return;
  }
  terms_.push_back(start);
  if (terms_.size() > terms_max) {
    terms_.erase(terms_.begin());
  }
}

void History::note_place(const FramePlace& place) {
  if (places_.empty() || place.generation != places_.back().generation ||
      place.offset >= places_.back().offset + bytes_between_places) {
    places_.push_back(place);
  }
}

std::optional<FramePlace> History::place_before(Position position) const {
  const auto after = std::ranges::upper_bound(places_, position, {}, &FramePlace::position);
  return after != places_.begin() ? std::optional(*std::prev(after)) : std::nullopt;
}

void History::forget_files_before(uint64_t generation) {
  std::erase_if(places_, [&](const FramePlace& place) { return place.generation < generation; });
}

void History::note_snapshot(uint64_t generation, Position walk_end) {
  snapshot_generation_ = generation;
  walk_end_ = walk_end;
}

void History::cut(const FramePlace& place) {
  std::erase_if(terms_, [&](const TermStart& start) { return start.position >= place.position; });
  std::erase_if(places_, [&](const FramePlace& each) { return each.position > place.position; });
}

Change term_entry(const TermStart& start, std::string& value) {
  const StoredTermStart stored{start.cluster_id, start.position};
  value.assign(reinterpret_cast<const char*>(&stored), sizeof stored);
  return {.kind = Change::Kind::term, .contents = {value}, .number = start.term};
}

std::optional<TermStart> term_start_in(const Change& entry) {
  StoredTermStart stored{};
  if (entry.contents.value.size() != sizeof stored ||
      entry.number > std::numeric_limits<Term>::max()) {
    return std::nullopt;
  }
  std::memcpy(&stored, entry.contents.value.data(), sizeof stored);
  return TermStart{static_cast<Term>(entry.number), stored.cluster_id, stored.position};
}

}  // namespace saekin::storage
