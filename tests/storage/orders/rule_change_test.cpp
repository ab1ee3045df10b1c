#include <map>
#include <optional>
#include <random>

#include <gtest/gtest.h>

#include "storage/schema/catalog.h"
#include "tests/seed.h"
#include "tests/storage/orders/shop_store.h"
#include "tests/storage/replica/replica_node.h"

namespace saekin::storage {
namespace {

using ChangeState = RuleChangeStatus::State;

void finish_rule_change(Store& store) {
  while (store.continue_rule_change()) {
  }
}

void request_rules(Store& store, Schema rules, const Schema& own_rules, bool is_dry_run = false) {
  rules.applied_over = digest_of_catalog(own_rules);
  ASSERT_TRUE(store.change_rules({std::move(rules), is_dry_run, /*may_drop_rules=*/true}));
}

RuleChangeStatus apply_rules(Store& store, const Schema& rules, const Schema& own_rules) {
  request_rules(store, rules, own_rules);
  finish_rule_change(store);
  return store.rule_change_status();
}

Schema accounts_without_indexes() {
  Schema rules = account_rules();
  rules.records.front().indexes.clear();
  return rules;
}

// Changes a shop's data and its rules at random, both at once. A store that was started on the same
// files, and so built its indexes in the usual way, must give all the same answers.
class ChangingShop : public testing::Test {
 protected:
  ChangingShop() {
    leader_.lead(1);
    leader_.copy_to(follower_.emplace(follower_folder_, start_));
    follower_.reset();
    follower_.emplace(follower_folder_, start_);
    restart_reference();
  }

  uint64_t below(uint64_t limit) { return random_() % limit; }

  Schema random_rules() {
    Schema rules = shop_rules();
    for (RecordSchema& record : rules.records) {
      std::erase_if(record.indexes, [&](const IndexSchema& /*index*/) { return below(3) == 0; });
      std::ranges::shuffle(record.indexes, random_);
    }
    return rules;
  }

  std::pair<std::string, Json> random_record() {
    const std::string customer = std::to_string(below(8));
    switch (below(4)) {
      case 0:
        return {customer,
                {{"email", below(40)}, {"active", true}, {"name", numbered("n", below(9))}}};
      case 1:
        return {numbered("product::", below(2)), Json::object()};
      case 2:
        return {numbered("session::", below(8)), {{"customer", customer}}};
      default:
        const Json amount = below(30) == 0 ? Json("no number") : Json(below(100));
        return {numbered("order::", below(16)),
                {{"customer", customer},
                 {"items", Json::array({below(2)})},
                 {"placed", below(9)},
                 {"amount", amount},
                 {"status", "paid"}}};
    }
  }

  // The reference has the old rules, so rules that are being built must make no difference.
  void write_at_random() {
    const auto [key, record] = random_record();
    const uint64_t choice = below(20);
    const UnixTime expiry = choice == 0 ? leader_.now() + 2 : never;
    const auto run = [&, &key = key, &record = record](AccountStore& store) {
      if (choice == 1) {
        return store.touch(store.key(key), store.now() + 1) ? Outcome::ok : Outcome::not_found;
      }
      return choice == 2 ? store.erase(key) : store.set(key, record.dump(), expiry);
    };
    ASSERT_EQ(run(leader_), run(*reference_)) << key;
    if (below(25) == 0) {
      leader_.tick();
      reference_->tick();
    }
  }

  void remove_violators() {
    for (const std::string& line : leader_.rule_change_status().violations) {
      const std::string key = line.substr(1, line.find('"', 1) - 1);
      ASSERT_EQ(leader_.erase(key), reference_->erase(key));
    }
  }

  void restart_reference() {
    leader_.acknowledge();
    reference_.reset();
    Start start = start_;
    start.time = leader_.now();
    reference_.emplace(reference_folder_.emplace(leader_folder_.files()), start);
    reference_->lead(2);
  }

  void replicate() {
    leader_.stream_to(*follower_);
    follower_->replica.apply_through(leader_.end());
  }

  static std::map<std::string, std::optional<std::string>> answers_of(AccountStore& store) {
    Strings keys{"names", "spenders", "revenue", "products", "sold::0", "sold::1"};
    for (size_t number = 0; number < 40; ++number) {
      const std::string id = std::to_string(number);
      keys.insert(keys.end(), {id, "order::" + id, "session::" + id, "email::" + id, id + "::주문",
                               id + "::주문::값", id + "::sessions"});
    }
    std::map<std::string, std::optional<std::string>> answers;
    for (const std::string& key : keys) {
      answers[key] = store.read(key);
    }
    return answers;
  }

  void change_rules() {
    request_rules(leader_, random_rules(), start_.rules, /*is_dry_run=*/below(6) == 0);
    while (leader_.rule_change_status().state == ChangeState::building) {
      ASSERT_NO_FATAL_FAILURE(write_at_random());
      ASSERT_EQ(leader_.read("revenue"), reference_->read("revenue"));
      leader_.continue_rule_change();
      if (below(4) == 0) {
        replicate();
        follower_->continue_rule_change();
      }
    }
  }

  std::mt19937_64 random_{test_seed()};
  const Start start_{.rules = random_rules(), .memory_bytes = 32 * mebibyte};
  MemoryFolder leader_folder_;
  MemoryFolder follower_folder_;
  std::optional<MemoryFolder> reference_folder_;
  ReplicaNode leader_{leader_folder_, start_};
  std::optional<ReplicaNode> follower_;
  std::optional<ReplicaNode> reference_;
};

TEST_F(ChangingShop, AgreesWithAStoreThatWasStartedOnItsFiles) {
  std::map<ChangeState, size_t> endings;
  for (int round = 0; round < 80; ++round) {
    SCOPED_TRACE(round);
    ASSERT_NO_FATAL_FAILURE(change_rules());
    ++endings[leader_.rule_change_status().state];
    restart_reference();
    ASSERT_EQ(reference_->catalog(), leader_.catalog());
    ASSERT_EQ(answers_of(leader_), answers_of(*reference_));
    ASSERT_NO_FATAL_FAILURE(remove_violators());

    if (below(3) == 0) {
      leader_.sweep_all();
      leader_.take_snapshot();
      follower_.reset();
      leader_.copy_to(follower_.emplace(follower_folder_, start_));
      follower_.reset();
      follower_.emplace(follower_folder_, start_);
    }
    replicate();
    if (below(2) == 0) {
      finish_rule_change(*follower_);
      ASSERT_EQ(answers_of(leader_), answers_of(*follower_));
    }
  }
  EXPECT_GT(endings[ChangeState::applied], 5);
  EXPECT_GT(endings[ChangeState::refused], 5);
}

TEST(AFollower, TakesMoreRulesWithoutWaitingForItsLastBuild) {
  const Start start{.rules = accounts_without_indexes()};
  MemoryFolder leader_folder;
  MemoryFolder folder;
  ReplicaNode leader(leader_folder, start);
  leader.lead(1);
  ASSERT_EQ(leader.set_user("1", "a", "Seoul"), Outcome::ok);
  {
    ReplicaNode empty(folder, start);
    leader.copy_to(empty);
  }
  ReplicaNode follower(folder, start);

  Schema rules = account_rules();
  for (size_t round = 0; round < 200; ++round) {  // So many need more positions than there are.
    rules.records.front().indexes.back().lookup = numbered("city", round) + "::";
    ASSERT_EQ(apply_rules(leader, rules, start.rules).state, ChangeState::applied);
    leader.stream_to(follower);
    follower.replica.apply_through(leader.end());
    if (round == 1) {
      EXPECT_TRUE(follower.get(follower.key("email::a")).refusal());
    }
  }
  EXPECT_TRUE(follower.replica.is_adopting_rules());
  follower.lead(2);
  EXPECT_EQ(follower.list("city199::Seoul"), Strings{"1"});
}

class RulesOfAccounts : public testing::Test {
 protected:
  void add_users(size_t count) {
    for (size_t id = 0; id < count; ++id) {
      ASSERT_EQ(store_.set_user(std::to_string(id), numbered("mail", id), "Seoul"), Outcome::ok);
    }
  }

  const Start start_{.rules = accounts_without_indexes()};
  MemoryFolder folder_;
  DurableStore store_{folder_, start_};
};

TEST_F(RulesOfAccounts, GiveBackAllTheMemoryOfADryRun) {
  add_users(20'000);
  const size_t kept_bytes = store_.kept_quota().used_bytes();
  request_rules(store_, account_rules(), start_.rules, /*is_dry_run=*/true);
  finish_rule_change(store_);
  const RuleChangeStatus dry_run = store_.rule_change_status();
  EXPECT_EQ(dry_run.state, ChangeState::checked);
  EXPECT_EQ(store_.kept_quota().used_bytes(), kept_bytes);
  EXPECT_FALSE(store_.read("email::mail1"));

  EXPECT_EQ(apply_rules(store_, account_rules(), start_.rules).state, ChangeState::applied);
  EXPECT_EQ(store_.kept_quota().used_bytes(), kept_bytes + dry_run.memory_bytes);
  size_t tallied_bytes = 0;
  for (const RuleTally& tally : store_.tallies()) {
    tallied_bytes += tally.bytes();
  }
  EXPECT_EQ(tallied_bytes, store_.kept_quota().used_bytes());
}

TEST_F(RulesOfAccounts, LoseNoBlockOverManyChanges) {
  add_users(3000);
  size_t bytes_in_use = 0;
  for (int round = 0; round < 12; ++round) {
    ASSERT_EQ(apply_rules(store_, account_rules(), start_.rules).state, ChangeState::applied);
    ASSERT_EQ(apply_rules(store_, start_.rules, start_.rules).state, ChangeState::applied);
    bytes_in_use = round == 1 ? store_.memory_bytes_in_use() : bytes_in_use;
  }
  EXPECT_LE(store_.memory_bytes_in_use(), bytes_in_use + 6 * block_bytes);
}

TEST_F(RulesOfAccounts, AreRefusedWithAnEstimateIfTheyDoNotFit) {
  add_users(55'000);
  const RuleChangeStatus status = apply_rules(store_, account_rules(), start_.rules);
  EXPECT_TRUE(mentions(status.reason, "do not fit"));
  EXPECT_GT(status.memory_bytes, 3 * mebibyte);
  EXPECT_EQ(store_.set_user("new", "mail1"), Outcome::ok);
}

TEST_F(RulesOfAccounts, KeepTheCasAndTheLockOfARecord) {
  add_users(1);
  const uint64_t cas = store_.fetch(store_.key("user::0"), {.lock_seconds = 9}).item->cas;
  EXPECT_EQ(apply_rules(store_, account_rules(), start_.rules).state, ChangeState::applied);
  EXPECT_EQ(store_.set_user("0", "other"), Outcome::locked);
  EXPECT_EQ(store_.unlock(store_.key("user::0"), cas).outcome, Outcome::ok);
}

TEST_F(RulesOfAccounts, AreOldOrNewAfterACrashAtAnyStep) {
  add_users(20);
  store_.data.journal().sync();
  std::mt19937_64 random(test_seed());
  std::set<size_t> list_sizes;
  folder_.before_step = [&] {
    MemoryFolder crashed(folder_.files_after_power_cut(random));
    DurableStore restarted(crashed, start_);
    const bool has_new_rules = restarted.read("email::mail7").has_value();
    EXPECT_EQ(restarted.read("city::Seoul").has_value(), has_new_rules);
    list_sizes.insert(has_new_rules ? restarted.list("city::Seoul").size() : 0);
    return 0;
  };
  EXPECT_EQ(apply_rules(store_, account_rules(), start_.rules).state, ChangeState::applied);
  store_.take_snapshot();
  folder_.before_step = {};
  EXPECT_EQ(list_sizes, (std::set<size_t>{0, 20}));
}

TEST_F(RulesOfAccounts, NoticeATargetThatExpiresAtAnyStep) {
  Schema rules = start_.rules;
  rules.records.back().indexes.push_back(
      {.lookup = "", .field = {"user"}, .target = "user::", .role = ReferenceSchema{}});
  for (size_t steps = 0; steps < 8; ++steps) {
    ASSERT_EQ(store_.set(numbered("user::", steps), "{}", store_.now() + 1), Outcome::ok);
    ASSERT_EQ(store_.set("note::1", Json{{"user", steps}}.dump()), Outcome::ok);
    request_rules(store_, rules, start_.rules);
    for (size_t step = 0; step < steps; ++step) {
      store_.continue_rule_change();
    }
    store_.tick();
    finish_rule_change(store_);
    ASSERT_EQ(store_.rule_change_status().state, ChangeState::refused) << steps;
  }
}

TEST_F(RulesOfAccounts, CanDeclareAKeyWhoseItemWasEvicted) {
  ASSERT_EQ(store_.set("email::mail0", "stale"), Outcome::ok);
  EXPECT_TRUE(mentions(apply_rules(store_, account_rules(), start_.rules).violations.at(0),
                       "another meaning"));
  for (size_t number = 0; number < 400; ++number) {
    ASSERT_EQ(store_.set(numbered("filler", number), patterned(number, 60'000)), Outcome::ok);
  }
  add_users(1);
  ASSERT_EQ(apply_rules(store_, account_rules(), start_.rules).state, ChangeState::applied);

  store_.acknowledge();
  MemoryFolder killed(folder_.files());
  EXPECT_EQ(DurableStore(killed, start_).read("email::mail0"), "0");
}

}  // namespace
}  // namespace saekin::storage
