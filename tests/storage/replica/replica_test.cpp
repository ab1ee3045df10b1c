#include <optional>

#include <gtest/gtest.h>

#include "tests/seed.h"
#include "tests/storage/orders/shop_model.h"
#include "tests/storage/replica/replica_node.h"

namespace saekin::storage {
namespace {

// A leader in term 1, and a follower that has taken a full copy.
class Replicas : public testing::Test {
 protected:
  explicit Replicas(Start start = {}) : start_(std::move(start)), leader_(leader_folder_, start_) {
    leader_.lead(1);
    leader_.copy_to(follower_.emplace(folder_, start_));
    restart_follower();
  }

  // The follower's wall clock is far ahead, which must make no difference.
  void restart_follower() {
    follower_.reset();
    Start start = start_;
    start.time += 100'000;
    follower_.emplace(folder_, start);
  }

  void replicate() {
    leader_.stream_to(*follower_);
    follower_->replica.apply_through(leader_.end());
  }

  // Calls `check` with what a kill and a power cut would leave, before each step on the disk.
  void crash_at_every_step(auto check) {
    folder_.before_step = [this, check] {
      for (const auto& files : {folder_.files(), folder_.files_after_power_cut(random_)}) {
        MemoryFolder crashed(files);
        ReplicaNode restarted(crashed, start_);
        check(restarted);
      }
      return 0;
    };
  }

  const Start start_;
  std::mt19937_64 random_{test_seed()};
  MemoryFolder leader_folder_;
  MemoryFolder folder_;
  ReplicaNode leader_;
  std::optional<ReplicaNode> follower_;
};

class ReplicasOfAShop : public Replicas {
 protected:
  ReplicasOfAShop() : Replicas({.rules = shop_rules()}) {}
};

TEST_F(ReplicasOfAShop, AgreeWithTheModelAcrossSnapshotsRestartsAndCopies) {
  ShopModel model(leader_);
  for (int count = 1; count <= 600; ++count) {
    ASSERT_NO_FATAL_FAILURE(model.step());
    if (count % 70 == 0) {
      leader_.take_snapshot();
    }
    if (count % 110 == 0) {
      leader_.copy_to(*follower_);
    }
    if (count % 110 == 0 || count % 47 == 0) {
      restart_follower();
    }
    if (count % 3 == 0) {
      replicate();
      ASSERT_NO_FATAL_FAILURE(model.check(*follower_)) << "step " << count;
    }
    if (count % 90 == 0) {
      follower_->take_snapshot();
    }
  }
}

TEST_F(Replicas, ApplyOnlyWhatIsCommittedAndCutTheRestInPlace) {
  ASSERT_EQ(leader_.set("committed", "1"), Outcome::ok);
  leader_.stream_to(*follower_);
  const Position committed = leader_.end();
  ASSERT_EQ(leader_.set("lost", "1"), Outcome::ok);
  leader_.stream_to(*follower_);
  follower_->replica.apply_through(committed);
  EXPECT_FALSE(follower_->read("lost"));

  EXPECT_FALSE(follower_->replica.cut(follower_->data.journal().start()));
  crash_at_every_step([&](ReplicaNode& node) { EXPECT_LE(node.end(), leader_.end()); });
  ASSERT_TRUE(follower_->replica.cut(committed));
  folder_.before_step = [] { return 0; };
  follower_->lead(2);
  restart_follower();
  EXPECT_TRUE(follower_->read("committed") && !follower_->read("lost"));
}

TEST_F(Replicas, CutSeveralJournalsSafely) {
  ASSERT_EQ(leader_.set("committed", "1"), Outcome::ok);
  replicate();
  const Position committed = leader_.end();
  for (size_t count = 0; count < 3; ++count) {
    ASSERT_EQ(leader_.set(numbered("lost", count), "1"), Outcome::ok);
    replicate();
    restart_follower();
  }
  follower_->data.close();
  crash_at_every_step([](ReplicaNode& node) { EXPECT_TRUE(node.read("committed")); });
  follower_->data.cut(committed);
  folder_.before_step = [] { return 0; };
  restart_follower();
  EXPECT_EQ(follower_->end(), committed);
  EXPECT_FALSE(follower_->read("lost0"));
}

TEST_F(Replicas, HaveAllTheOldDataOrAllOfACopy) {
  ASSERT_EQ(leader_.set("old", "1"), Outcome::ok);
  replicate();
  follower_->data.journal().sync();
  ASSERT_EQ(leader_.erase("old"), Outcome::ok);
  leader_.take_snapshot();
  ASSERT_EQ(leader_.set("new", "1"), Outcome::ok);
  crash_at_every_step([](ReplicaNode& node) { EXPECT_NE(node.read("old"), node.read("new")); });
  leader_.copy_to(*follower_);
  restart_follower();
  EXPECT_TRUE(follower_->read("new"));
}

TEST_F(Replicas, ExpireByTheLeadersTimeAndRemoveOrphansOnlyWhenElected) {
  for (const char* const id : {"touched", "expired"}) {
    ASSERT_EQ(leader_.set_user(id, id, nullptr, test_start + 5), Outcome::ok);
    ASSERT_EQ(leader_.set(std::string("user::") + id + "::cart", ""), Outcome::ok);
  }
  replicate();
  restart_follower();
  ASSERT_TRUE(leader_.touch(leader_.key("user::touched"), never));
  leader_.tick(10);
  replicate();
  follower_->sweep_all();
  restart_follower();
  EXPECT_EQ(follower_->end(), leader_.end());
  EXPECT_EQ(follower_->read("email::touched"), "touched");
  EXPECT_FALSE(follower_->read("user::expired::cart"));
  EXPECT_EQ(follower_->tally("keys::").entries, 2);
  follower_->lead(2);
  EXPECT_EQ(follower_->tally("keys::").entries, 1);
}

TEST_F(Replicas, GoOnAboveTheOldLeadersIdsAndCasValues) {
  leader_.next_id();
  replicate();
  const uint64_t unreplicated_id = leader_.next_id();
  follower_->take_snapshot();
  restart_follower();
  EXPECT_EQ(follower_->read("seq::user"), "1001");
  follower_->lead(2);
  EXPECT_GT(follower_->next_id(), unreplicated_id);
  EXPECT_GT(follower_->cas_of("seq::user"), leader_.cas_of("seq::user") + cas_margin / 2);
}

TEST_F(Replicas, RefuseFramesThatDoNotContinueTheirJournal) {
  auto cursor = FrameCursor::after(leader_folder_, leader_.data.journal().history(), leader_.end());
  ASSERT_EQ(leader_.set("k", "v"), Outcome::ok);
  replicate();
  EXPECT_THROW(follower_->replica.append(cursor.read(leader_.end())), BadFrames);
}

TEST(History, KeepsOnlyTheLatestTerms) {
  History history;
  for (Term term = 1; term <= History::terms_max + 1; ++term) {
    history.note_term({term, 1, term});
  }
  EXPECT_EQ(history.terms().front().term, 2);
}

}  // namespace
}  // namespace saekin::storage
