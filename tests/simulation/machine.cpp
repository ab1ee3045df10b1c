#include "tests/simulation/machine.h"

#include <cstring>
#include <span>

namespace saekin::simulation {
namespace {

Frames frames_of(std::span<const Entry> entries, size_t start, Position committed) {
  return {.committed = committed,
          .offset = start,
          .bytes = {reinterpret_cast<const char*>(entries.data()), entries.size_bytes()}};
}

bool append_to(Entries& entries, const Frames& frames) {
  if (frames.offset != entries.size()) {
    return false;
  }
  entries.resize(entries.size() + frames.bytes.size() / sizeof(Entry));
  std::memcpy(&entries[frames.offset], frames.bytes.data(), frames.bytes.size());
  return true;
}

}  // namespace

Machine::Machine(Cluster& cluster, size_t index)
    : cluster_(cluster),
      timeline_(cluster.timeline),
      index_(index),
      clock_rate_percent_(timeline_.one_of({100, 105, 110})),
      saved_{.token = timeline_.random()} {
  restart();
}

void Machine::post(Time delay, std::function<void()> event) {
  timeline_.after(delay, [this, life = life_, event = std::move(event)] {
    if (life != life_ || !is_running()) {
      return;
    }
    if (timeline_.now() < stalled_until_ || !stalled_events_.empty()) {
      stalled_events_.push_back(event);
    } else {
      event();
    }
  });
}

void Machine::kill(Time pause) {
  inform("the process ends");
  cluster_.close_all_of(*this);
  node_.reset();
  timeline_.after(pause, [this, life = ++life_] {
    if (life == life_) {
      start();
    }
  });
}

void Machine::cut_power(Time pause) {
  inform("the power is cut");
  kill(pause);
  journal_.resize(synced_ + timeline_.below(journal_.size() - synced_ + 1) / 2);
  saved_.is_doubtful = true;
  booted_at_ = timeline_.now() - 1ms;
}

void Machine::empty_disk(Time pause) {
  inform("the disk is emptied");
  kill(pause);
  saved_ = {.token = timeline_.random()};
  journal_.clear();
  synced_ = first_ = cut_min_ = 0;
}

void Machine::stall(Time duration) {
  inform("stalls for " + std::to_string(duration / 1ms) + " ms");
  stalled_until_ = std::max(stalled_until_, timeline_.now() + duration);
  timeline_.at(stalled_until_, [this] { run_stalled_events(); });
}

// A snapshot holds only committed changes, and the backlog does not always reach further back.
void Machine::take_snapshot() {
  if (is_running()) {
    synced_ = journal_.size();
    cut_min_ = std::max(cut_min_, std::min(committed_, journal_.size()));
    first_ += timeline_.below(cut_min_ - first_ + 1);
  }
}

// A load syncs the journal, and applies all of it.
void Machine::start() {
  ++life_;
  applied_ = synced_ = journal_.size();
  committed_ = 0;
  stalled_until_ = {};
  stalled_events_.clear();
  is_syncing_ = accepts_requests_ = false;
  copy_.clear();
  streams_.clear();
  guarantees_ = {};
  held_replies_.clear();
  node_.emplace(Ports{*this, *this, *this, *this, *this},
                Config{.node = member().node,
                       .creates_cluster = index_ == 0,
                       .min_copies = cluster_.min_copies,
                       .timeout = timeout,
                       .joining_lag_max = 30,
                       .catching_up_lag_max = 60,
                       .omitted_rule = cluster_.omitted_rule},
                saved_);
  tick();
  serve_client();
}

// The node may be in the middle of a call, so it is destroyed afterwards.
void Machine::restart() {
  timeline_.after({}, [this] { kill(timeline_.up_to(300ms)); });
}

void Machine::tick() {
  node_->tick();
  send_frames();
  if (timeline_.chance(50)) {
    start_sync();
  }
  if (node_->has_left()) {
    restart();
  }
  post(40ms + timeline_.up_to(5ms), [this] { tick(); });
}

void Machine::run_stalled_events() {
  while (is_running() && timeline_.now() >= stalled_until_ && !stalled_events_.empty()) {
    const std::function<void()> event = std::move(stalled_events_.front());
    stalled_events_.pop_front();
    event();
  }
}

// A read depends on the term's entry at least. A write may also need a sync, as a sequence does.
void Machine::serve_client() {
  if (accepts_requests_ && held_replies_.size() < 8) {
    const bool writes = timeline_.chance(600) && journal_.size() < guarantees_.allowance;
    const bool needs_sync = writes && timeline_.chance(100);
    if (writes) {
      append_entry(journal_.back().term, journal_.back().cluster_id);
      post({}, [this, needs_sync] {
        if (needs_sync) {
          start_sync();
          node_->ask_for_sync(journal_.size());
        }
        send_frames();
        node_->on_progress();
      });
    }
    held_replies_.push_back({writes ? journal_.size() : term_entry_end_, needs_sync});
    send_replies();
  }
  timeline_.after(timeline_.up_to(160ms), [this, life = life_] {
    if (life == life_) {
      serve_client();
    }
  });
}

void Machine::send_replies() {
  std::erase_if(held_replies_, [this](const HeldReply& reply) {
    const bool may_send = now() < guarantees_.lease_end &&
                          reply.position <= guarantees_.committed &&
                          (!reply.needs_sync || reply.position <= guarantees_.synced);
    if (may_send) {
      cluster_.oracle.note_reply(journal_, reply.position, reply.needs_sync);
    }
    return may_send;
  });
}

void Machine::append_entry(uint64_t term, uint64_t cluster_id) {
  journal_.push_back({timeline_.random(), term, cluster_id});
}

void Machine::send_frames() {
  for (auto& [link, sent] : streams_) {
    const size_t count = std::min(journal_.size() - sent, cluster_.weather.entries_per_message);
    if (count != 0) {
      send(link, frames_of({&journal_[sent], count}, sent, guarantees_.committed));
      sent += count;
    }
  }
}

Time Machine::now() {
  return (timeline_.now() - booted_at_) / 100 * clock_rate_percent_;
}

void Machine::close(LinkId link) {
  streams_.erase(link);
  cluster_.close(*this, link);
}

void Machine::send_copy(LinkId link) {
  send(link, frames_of(journal_, 0, 0));
  send(link, CopyEnd{journal_.size()});
}

Log::Progress Machine::progress() {
  return {.written = journal_.size(), .synced = synced_, .applied = applied_};
}

Log::Summary Machine::summary() {
  Summary summary{.first = first_, .cut_min = cut_min_};
  for (size_t index = 0; index < journal_.size(); ++index) {
    if (journal_[index].term != summary.last_term()) {
      summary.terms.push_back(
          {static_cast<Term>(journal_[index].term), journal_[index].cluster_id, index});
    }
  }
  return summary;
}

void Machine::start_sync() {
  if (synced_ != journal_.size() && !std::exchange(is_syncing_, true)) {
    post(timeline_.up_to(30ms), [this] {
      is_syncing_ = false;
      synced_ = journal_.size();
      node_->on_progress();
    });
  }
}

bool Machine::append(const Frames& frames) {
  return append_to(journal_, frames);
}

void Machine::apply_through(Position committed) {
  committed_ = std::min(committed, journal_.size());
  applied_ = std::max(applied_, committed_);
}

bool Machine::cut(Position position) {
  if (position >= cut_min_) {
    journal_.resize(position);
    synced_ = position;
  }
  if (position < applied_) {
    restart();
  }
  return position >= applied_;
}

bool Machine::add_to_copy(const Frames& frames) {
  return append_to(copy_, frames);
}

bool Machine::finish_copy(Position end) {
  if (copy_.size() != end) {
    return false;
  }
  journal_ = copy_;
  synced_ = first_ = cut_min_ = end;
  restart();
  return true;
}

void Machine::begin_term(uint64_t cluster_id, Term term) {
  append_entry(term, cluster_id);
  term_entry_end_ = applied_ = synced_ = journal_.size();
}

void Machine::rely_on(const Guarantees& guarantees) {
  guarantees_ = guarantees;
  committed_ = guarantees.committed;
  send_replies();
}

void Machine::dismiss() {
  send_replies();
  held_replies_.clear();
}

}  // namespace saekin::simulation
