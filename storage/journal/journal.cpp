#include "storage/journal/journal.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace saekin::storage {
namespace {

constexpr int64_t preallocation_step_bytes = int64_t{1024} * 1024;
// A full disk can still have a little space, which is allocated in smaller steps.
constexpr int64_t small_step_bytes = int64_t{32} * 1024;
constexpr size_t buffer_bytes_min = size_t{16} * 1024;
// Each file keeps this much space for its seal and for a delayed flush. It is small, so that a
// start needs only one free block on the disk.
constexpr uint64_t spare_bytes = 1024;

size_t appended_bytes_in(std::span<const Change> batch) {
  size_t bytes = 0;
  for (const Change& change : batch) {
    bytes += change.addition.size();
  }
  return bytes;
}

}  // namespace

Position JournalReservation::append(std::span<const Change> batch) && noexcept {
  const std::unique_lock lock = std::move(lock_);
  Journal& journal = *journal_;
  const size_t bytes_before = journal.buffer_.size();
  journal.buffer_.add(batch);
  const Position position = journal.end() + (journal.buffer_.size() - bytes_before);
  journal.end_.store(position, std::memory_order_release);
  return position;
}

Journal::Journal(Folder& folder, Start start, const Clock& clock, SyncPolicy policy,
                 Reporter reporter)
    : folder_(folder),
      folder_id_(start.folder_id),
      start_(start.position),
      policy_(policy),
      clock_(clock),
      reporter_(std::move(reporter)),
      stored_bytes_(std::move(start.stored_bytes)),
      budget_(stored_bytes_(), start.copy_room, folder.free_bytes()),
      file_(std::move(start.last_file)),
      high_water_(start.high_water),
      history_(std::move(start.history)) {}

// Runs one step on the disk, unless an earlier step has failed. It never throws std::system_error,
// which callers would take for a temporary lack of space. A write is attempted with the file
// locked, so that no later frame can take the place of one that failed.
void Journal::attempt(auto step) {
  std::unique_lock lock(failure_mutex_);
  if (failure_.empty()) {
    lock.unlock();
    try {
      return step();
    } catch (const std::system_error& error) {
      lock.lock();
      failure_ = error.what();
    }
  }
  throw std::runtime_error(failure_);
}

JournalReservation Journal::reserve(std::span<const Change> batch, DiskPriority priority) {
  const size_t record_bytes = Frame::record_bytes(batch);
  std::unique_lock lock(buffer_mutex_);
  if (priority == DiskPriority::forced) {
    buffer_.reserve(record_bytes);
  }
  const auto frame_bytes = static_cast<int64_t>(buffer_.size() + record_bytes);
  const CopyRoom added{frame_bytes, static_cast<int64_t>(appended_bytes_in(batch))};
  // The first record in the buffer also pays for the header of its frame.
  const int64_t bytes = buffer_.empty() ? frame_bytes : static_cast<int64_t>(record_bytes);
  if ((is_full_ && priority == DiskPriority::normal) || budget_.room_for(priority, added) < bytes ||
      !buffer_.has_room(record_bytes)) {
    return {};
  }
  budget_.take(bytes, priority, added);
  return {*this, std::move(lock)};
}

bool Journal::make_room(std::span<const Change> batch, DiskPriority priority) {
  const size_t record_bytes = Frame::record_bytes(batch);
  if (!allocate(record_bytes + appended_bytes_in(batch), priority)) {
    return false;
  }
  grow_buffer(record_bytes);
  return true;
}

bool Journal::allocate(size_t record_bytes, DiskPriority priority) {
  if (is_full_ && priority == DiskPriority::normal) {
    return false;
  }
  if (missing_bytes(record_bytes, priority) <= 0) {
    return true;
  }
  const std::lock_guard lock(file_mutex_);
  if (!is_full_ && missing_bytes(record_bytes, priority) > 0) {
    allocate_with_reserve(record_bytes);
  }
  if (!is_full_ || priority == DiskPriority::normal) {
    return !is_full_;
  }
  const int64_t missing = missing_bytes(record_bytes, priority);
  return missing <= 0 || !preallocate(std::max(missing, small_step_bytes)).has_value();
}

void Journal::look_for_room() {
  const std::lock_guard lock(file_mutex_);
  if (is_full_ || missing_bytes(0, DiskPriority::normal) > 0) {
    allocate_with_reserve(0);
  }
  if (is_full_) {
    allocate_part_of_reserve();
  }
}

DiskBudget Journal::budget() {
  const std::lock_guard lock(buffer_mutex_);
  return budget_;
}

void Journal::begin_rewrite() {
  const std::lock_guard lock(buffer_mutex_);
  budget_.begin_rewrite();
}

void Journal::repay(uint64_t freed_bytes) {
  look_for_room();
  const std::lock_guard lock(buffer_mutex_);
  budget_.repay(static_cast<int64_t>(freed_bytes));
}

void Journal::end_rewrite(uint64_t largest_item_bytes) {
  {
    const std::lock_guard lock(buffer_mutex_);
    budget_.end_rewrite(static_cast<int64_t>(largest_item_bytes));
  }
  if (is_full_) {
    look_for_room();
  }
}

void Journal::write() {
  if (const Position wanted = end(); written_ < wanted) {
    const std::lock_guard lock(file_mutex_);
    if (written_ < wanted) {
      attempt([&] { write_frame(); });
    }
  }
}

Journal::FileEnd Journal::write_and_find_end() {
  const std::lock_guard lock(file_mutex_);
  attempt([&] { write_frame(); });
  return {file_->name(), file_->end()};
}

void Journal::sync() {
  const std::lock_guard sync_lock(sync_mutex_);
  std::unique_lock lock(file_mutex_);
  attempt([&] { write_frame(); });
  const Position position = written_;
  const uint64_t file_end = file_->end();

  lock.unlock();
  attempt([&] { file_->sync(); });
  lock.lock();

  file_->note_synced(file_end);
  attempt([&] { file_->write_header(high_water_); });
  synced_ = position;
  ++syncs_;
}

void Journal::sync_with_header() {
  sync();
  sync();
}

void Journal::note(const HighWater& high_water) {
  const std::lock_guard lock(file_mutex_);
  high_water_.raise_to(high_water);
  attempt([&] { file_->write_header(high_water_); });
}

// The new file exists before the old one is sealed, so a sealed last journal means that a file is
// missing. The old file is synced before the new one can be, so a power cut never leaves a gap
// before a synced record.
Position Journal::rotate() {
  std::unique_lock lock(file_mutex_);
  HighWater high_water = high_water_;
  lock.unlock();
  auto file = std::make_unique<FileWriter>(
      folder_, FileName{next_generation(), FileName::Kind::journal}, folder_id_);
  file->preallocate(spare_bytes);
  file->publish(high_water);

  const std::lock_guard sync_lock(sync_mutex_);
  lock.lock();
  if (!file_) {
    file_ = std::move(file);
    history_.note_place({start_, file_->name().generation, file_->end()});
    return start_;
  }
  attempt([&] { write_frame(); });
  // Commits go on reserving the old file's space, so the new file must have as much.
  if (file_->preallocated_bytes() > file->preallocated_bytes()) {
    file->preallocate(file_->preallocated_bytes() - file->preallocated_bytes());
  }
  const Position position = written_;
  attempt([&] {
    file_->seal(header_at(position));
    std::swap(file, file_);
    history_.note_place({position, file_->name().generation, file_->end()});
    high_water = high_water_;
    file_->write_header(high_water);
  });
  lock.unlock();

  attempt([&] {
    file->release_preallocated();
    file->sync_with_header(high_water);
  });
  synced_ = position;
  return position;
}

History Journal::history() {
  const std::lock_guard lock(file_mutex_);
  return history_;
}

void Journal::begin_term(const TermStart& start) {
  const std::lock_guard lock(file_mutex_);
  history_.note_term(start);
  term_ = start.term;
}

// A replica never compacts, so it may use the whole reserve. It can then hold all that a leader
// with a disk of the same size accepts.
bool Journal::append(const CheckedFrame& frame) {
  if (!allocate(frame.entries.size(), DiskPriority::normal) &&
      !allocate(frame.entries.size(), DiskPriority::compaction)) {
    return false;
  }
  const std::lock_guard lock(file_mutex_);
  if (frame.header.term != term_) {
    history_.note_term(term_start_in(frame.changes.front()).value());
    term_ = frame.header.term;
  }
  outgoing_.add_encoded(frame.entries);
  {
    const std::lock_guard buffer_lock(buffer_mutex_);
    budget_.add(-static_cast<int64_t>(outgoing_.size()));
    end_ = frame.header.end_position;
  }
  attempt([&] { write_outgoing(frame.header); });
  return true;
}

bool Journal::cut(const FramePlace& place) {
  const std::scoped_lock lock(sync_mutex_, file_mutex_);
  if (place.generation != file_->name().generation) {
    return false;
  }
  const auto released_bytes = static_cast<int64_t>(file_->preallocated_bytes());
  attempt([&] { file_->cut(place.offset, high_water_); });
  history_.cut(place);
  term_ = history_.last_term();
  written_ = place.position;
  synced_ = place.position;

  const std::lock_guard buffer_lock(buffer_mutex_);
  budget_.add(-released_bytes);
  end_ = place.position;
  return true;
}

void Journal::note_snapshot(uint64_t generation, Position walk_end) {
  const std::lock_guard lock(file_mutex_);
  history_.note_snapshot(generation, walk_end);
}

void Journal::forget_files_before(uint64_t generation) {
  const std::lock_guard lock(file_mutex_);
  history_.forget_files_before(generation);
}

void Journal::close() {
  const std::scoped_lock lock(sync_mutex_, file_mutex_);
  attempt([&] {
    write_frame();
    file_->release_preallocated();
    file_->sync_with_header(high_water_);
  });
}

int64_t Journal::missing_bytes(size_t record_bytes, DiskPriority priority) {
  const std::lock_guard lock(buffer_mutex_);
  const auto frame_bytes = static_cast<int64_t>(buffer_.size() + record_bytes);
  return static_cast<int64_t>(sizeof(FrameHeader) + record_bytes) -
         budget_.room_for(priority, {.largest_frame_bytes = frame_bytes});
}

// The memory is allocated and freed with the buffer unlocked, because commits wait for that lock.
void Journal::grow_buffer(size_t record_bytes) {
  Frame larger;
  std::unique_lock lock(buffer_mutex_);
  while (!buffer_.has_room(record_bytes)) {
    const size_t wanted_bytes = buffer_.size() + record_bytes;
    if (larger.has_room(wanted_bytes)) {
      larger.assign(buffer_);
      std::swap(larger, buffer_);
    } else {
      lock.unlock();
      larger.reserve(wanted_bytes + std::max(wanted_bytes - record_bytes, buffer_bytes_min));
      lock.lock();
    }
  }
}

// Allocates for a normal record, the whole reserve and one step more. The disk is full if that
// fails.
void Journal::allocate_with_reserve(size_t record_bytes) {
  const int64_t share = DiskBudget::share_for(stored_bytes_());
  const int64_t reserve_growth = 2 * (share - budget().share());
  const int64_t bytes =
      missing_bytes(record_bytes, DiskPriority::normal) + reserve_growth + preallocation_step_bytes;
  if (const std::optional<std::string> error = preallocate(bytes)) {
    if (!is_full_.exchange(true)) {
      reporter_.warn(*error + ". The disk is full: refusing writes until there is room");
    }
    return;
  }
  {
    const std::lock_guard lock(buffer_mutex_);
    budget_.complete_reserve(share);
  }
  if (is_full_.exchange(false)) {
    reporter_.info("the disk has room again: taking writes");
  }
}

// Takes what it can get, before another program does.
void Journal::allocate_part_of_reserve() {
  int64_t step = missing_bytes(0, DiskPriority::normal);
  while (step >= small_step_bytes) {
    const bool has_failed = preallocate(step).has_value();
    step = has_failed ? step / 2 : std::min(step, missing_bytes(0, DiskPriority::normal));
  }
}

// Returns the error, if there is one.
std::optional<std::string> Journal::preallocate(int64_t bytes) {
  if (bytes <= 0) {
    return std::nullopt;
  }
  try {
    file_->preallocate(static_cast<uint64_t>(bytes));
  } catch (const std::system_error& error) {
    return error.what();
  }
  const std::lock_guard lock(buffer_mutex_);
  budget_.add(bytes);
  return std::nullopt;
}

void Journal::write_frame() {
  std::unique_lock lock(buffer_mutex_);
  std::swap(buffer_, outgoing_);
  const Position position = end();
  lock.unlock();

  if (!outgoing_.empty()) {
    write_outgoing(header_at(position));
  }
}

void Journal::write_outgoing(const FrameHeader& header) {
  history_.note_place({written_, file_->name().generation, file_->end()});
  file_->write(outgoing_, header);
  written_ = header.end_position;
}

FrameHeader Journal::header_at(Position position) const {
  return {.clock = clock_.now(), .term = term_, .end_position = position};
}

}  // namespace saekin::storage
