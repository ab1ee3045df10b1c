#pragma once

#include <cstdint>

namespace saekin::server::replication {

// The rules that keep a cluster from losing a committed change and from serving a stale read. The
// code names each where it enforces it. The simulation omits them one at a time, to show that it
// finds the resulting fault. A server omits none.
enum class SafetyRule : uint8_t {
  none,

  // Who may stand for election.
  only_members_stand,
  token_names_the_data,
  doubtful_members_do_not_stand,
  longest_doubtful_log_wins,
  follower_keeps_its_promise,
  process_waits_after_its_start,
  candidate_acknowledges_nobody,

  // What a follower accepts.
  lower_terms_are_refused,
  journal_is_cut_where_terms_part,

  // What a leader may do.
  term_is_never_resumed,
  commit_waits_for_every_member,
  lease_ends_before_the_promises,
  leader_waits_for_both_sets,
  joiner_holds_the_commit,
  joiner_holds_the_term_entry,
  term_ends_before_the_release,
};

inline constexpr SafetyRule last_safety_rule = SafetyRule::term_ends_before_the_release;

}  // namespace saekin::server::replication
