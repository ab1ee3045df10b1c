#include <gtest/gtest.h>

#include "storage/base/xattrs.h"
#include "storage/recovery/copy.h"
#include "tests/storage/recovery/durable_store.h"

namespace saekin::storage {
namespace {

// A store on a small disk, which frees space when a server would.
class TightDisk : public testing::Test {
 protected:
  TightDisk() {
    folder_.capacity_bytes = 12 * mebibyte;
    restart();
  }

  void restart() {
    store_.reset();
    store_.emplace(folder_, start_);
  }

  static std::string order(size_t number) { return numbered("order::", number); }

  void free_space_if_due() {
    store_->acknowledge();
    if (store_->data.space().needs_compaction()) {
      store_->compact();
    }
    if (store_->data.bytes_before_snapshot() == 0 && store_->data.space().has_room_for_snapshot()) {
      store_->take_snapshot();
    }
  }

  // Returns the number of orders that fit.
  size_t fill(size_t value_bytes) {
    size_t count = 0;
    for (; store_->set(order(count), patterned(count, value_bytes)) == Outcome::ok; ++count) {
      store_->data.journal().write();
    }
    return count;
  }

  void erase_orders(size_t first, size_t end, size_t stride = 1) {
    for (size_t number = first; number < end; number += stride) {
      ASSERT_EQ(store_->erase(order(number)), Outcome::ok) << number << " of " << end;
      if (number % 100 == first % 100) {
        free_space_if_due();
      }
    }
    free_space_if_due();
    store_->tick();
  }

  const Start start_{.memory_bytes = 32 * mebibyte};
  MemoryFolder folder_;
  std::optional<DurableStore> store_;
};

class TightDiskOfItems : public TightDisk, public testing::WithParamInterface<size_t> {};

TEST_P(TightDiskOfItems, TakesWritesAgainAfterHalfAreDeleted) {
  const size_t count = fill(GetParam());
  ASSERT_NO_FATAL_FAILURE(erase_orders(1, count, 2));
  EXPECT_EQ(store_->set("order::new", patterned(0, GetParam())), Outcome::ok);
  EXPECT_GT(folder_.free_bytes(), mebibyte);
  store_->acknowledge();

  restart();
  EXPECT_EQ(store_->tally("order::").entries, (count + 1) / 2 + 1);
  for (size_t number = 0; number < count; number += 2) {
    ASSERT_EQ(store_->read(order(number)), patterned(number, GetParam()));
  }
}

INSTANTIATE_TEST_SUITE_P(Bytes, TightDiskOfItems, testing::Values(60, 3000, 900'000),
                         testing::PrintToStringParamName());

TEST_F(TightDisk, KeepsCollectionsAndTombstonesAndFreesADroppedCollection) {
  const CollectionName kept{"_default", "kept"};
  const CollectionName dropped{"_default", "dropped"};
  for (const CollectionName& name : {kept, dropped}) {
    ASSERT_EQ(store_->change_collections([&](Collections& all) { return all.create(name, 0); }),
              CollectionFault::none);
  }
  const CollectionId kept_id = store_->collections()->find(kept)->id;
  const CollectionId dropped_id = store_->collections()->find(dropped)->id;
  const std::string xattrs = with_xattr("", "a", "1");
  const Write tombstone{.contents = {.xattrs = xattrs, .is_tombstone = true}, .sets_xattrs = true};
  ASSERT_EQ(store_->write(store_->key(kept_id, "gone"), tombstone).outcome, Outcome::ok);
  const auto put = [&](CollectionId id, size_t number) {
    store_->data.journal().write();
    return store_->write(store_->key(id, order(number)), {.contents = {patterned(0, 3000)}})
        .outcome;
  };
  ASSERT_EQ(put(kept_id, 0), Outcome::ok);
  for (size_t number = 0; put(dropped_id, number) == Outcome::ok; ++number) {
  }

  ASSERT_EQ(store_->change_collections([&](Collections& all) { return all.drop(dropped); }),
            CollectionFault::none);
  store_->sweep_all();
  store_->acknowledge();
  store_->compact();
  store_->tick();
  EXPECT_EQ(put(kept_id, 1), Outcome::ok);
  store_->acknowledge();

  restart();
  EXPECT_EQ(store_->statistics().items, 3);
  EXPECT_EQ(store_->collections()->find(dropped), nullptr);
  EXPECT_EQ(store_->peek_with_tombstone(store_->key(kept_id, "gone"))->xattrs(), xattrs);
}

TEST_F(TightDisk, FreesItsNewestItemsAfterARestart) {
  const size_t count = fill(100'000);
  restart();
  store_->tick();
  ASSERT_NO_FATAL_FAILURE(erase_orders(count - 30, count));
  EXPECT_EQ(store_->set("order::new", patterned(0, 100'000)), Outcome::ok);
}

TEST_F(TightDisk, DeletesAfterAnotherProgramHasFilledIt) {
  ASSERT_EQ(store_->set("order::1", "v"), Outcome::ok);
  store_->acknowledge();
  restart();
  store_->tick();
  folder_.capacity_bytes = folder_.used_bytes();
  EXPECT_EQ(store_->erase("order::1"), Outcome::ok);
}

// No snapshot fits beside this much data. Each document's first version is far smaller than its
// last.
TEST_F(TightDisk, RefusesNoOverwriteOfGrowingDocuments) {
  for (size_t round = 0; round < 4; ++round) {
    for (size_t number = 0; number < 700; ++number) {
      const size_t bytes = round == 0 ? 600 : 10'000;
      ASSERT_EQ(store_->set(order(number), patterned(round, bytes)), Outcome::ok) << round;
      free_space_if_due();
    }
  }
  restart();
  EXPECT_EQ(store_->read(order(699)), patterned(3, 10'000));
}

TEST_F(TightDisk, FreesTheSpaceBehindItemsThatAppendsHaveGrown) {
  for (const size_t bytes : {600, 25'000, 25'000}) {
    for (size_t number = 0; number < 60; ++number) {
      const std::string value = patterned(number, bytes);
      const Write write{.mode = WriteMode::append, .contents = {value}, .creates = true};
      ASSERT_EQ(store_->put(numbered("order::list", number), write).outcome, Outcome::ok);
      store_->acknowledge();
    }
  }
  ASSERT_NO_FATAL_FAILURE(erase_orders(0, fill(300)));
  EXPECT_EQ(store_->set("order::new", patterned(0, 900'000)), Outcome::ok);
  restart();
  EXPECT_EQ(store_->read("order::list0").value().size(), 50'600);
}

TEST_F(TightDisk, DoesNotTakeIndexKeysForLiveData) {
  const auto cities_of = [](size_t number) {
    Json cities;
    for (size_t index = 0; index < 16; ++index) {
      cities.push_back(numbered(std::string(90, 'c'), number * 16 + index));
    }
    return cities;
  };
  for (size_t count = 0; count < 12'000; ++count) {
    ASSERT_EQ(store_->set_user(std::to_string(count % 4000), nullptr, cities_of(count % 4000)),
              Outcome::ok);
    free_space_if_due();
  }
}

TEST_F(TightDisk, KeepsNoRoomForALargeItemThatIsGone) {
  ASSERT_EQ(store_->set("order::large", patterned(0, 900'000)), Outcome::ok);
  ASSERT_EQ(store_->erase("order::large"), Outcome::ok);
  EXPECT_GT(store_->data.journal().budget().copy_room().bytes(), 900'000);
  store_->compact();
  EXPECT_EQ(store_->data.journal().budget().copy_room().bytes(), 0);
}

TEST_F(TightDisk, IsNotCalledDamagedByAReaderThatACompactionOvertakes) {
  ASSERT_EQ(store_->set("order::1", patterned(1, 5000)), Outcome::ok);
  store_->acknowledge();
  Verification verification = verify_folder(folder_);
  store_->compact();
  MemoryFolder backup;
  EXPECT_THROW(copy_valid_part(verification, backup), CompactedWhileRead);
}

TEST_F(TightDisk, IsNotCompactedAgainWithoutNewGarbage) {
  // Both entries of each item look current, so every compaction copies the item twice.
  const auto touch_twice = [&](size_t number) {
    store_->touch(store_->key(order(number)), test_start + 100);
    store_->touch(store_->key(order(number)), never);
  };
  for (size_t number = 0; number < 5000; ++number) {
    ASSERT_EQ(store_->set(order(number), patterned(number, 400)), Outcome::ok);
    touch_twice(number);
    store_->acknowledge();
  }
  folder_.capacity_bytes = folder_.used_bytes();
  ASSERT_TRUE(store_->data.space().needs_compaction());
  store_->compact();
  folder_.capacity_bytes = folder_.used_bytes();
  EXPECT_FALSE(store_->data.space().needs_compaction());
}

TEST_F(TightDisk, SaysSoIfItsFileSystemCannotPunchHoles) {
  folder_.can_punch_holes = false;
  ASSERT_NO_FATAL_FAILURE(fill(100'000));
  const MemoryFolder::Files before = folder_.files();
  try {
    store_->compact();
    FAIL();
  } catch (const CompactionFailure& error) {
    EXPECT_TRUE(mentions(error.what(), "cannot punch holes"));
  }
  EXPECT_TRUE(folder_.files() == before);
}

TEST_F(TightDisk, KeepsTheRulesTheLeasesTheDeltasAndAPendingFlush) {
  const std::string list = patterned(1, 2000);
  ASSERT_EQ(store_->set_user("1", "a@x"), Outcome::ok);
  ASSERT_EQ(store_->set("user::1::list", list), Outcome::ok);
  ASSERT_EQ(store_->set("cached", "v"), Outcome::ok);
  ASSERT_EQ(store_->next_id(), 1001);
  store_->flush_all(test_start + 10);
  store_->take_snapshot();
  const Key key = store_->key("user::1::list");
  ASSERT_EQ(store_->write(key, {.mode = WriteMode::append, .contents = {"+"}}).outcome,
            Outcome::ok);
  const uint64_t cas = store_->cas_of("user::1::list");
  store_->compact();
  ASSERT_EQ(store_->next_id(), 1002);  // This is not synced, so only the lease covers it.

  Verification verification = verify_folder(folder_);
  EXPECT_NE(verification.snapshot->skipped_bytes(), 0);
  MemoryFolder backup;
  copy_valid_part(verification, backup);
  for (MemoryFolder* const folder : {&folder_, &backup}) {
    EXPECT_TRUE(mentions(refusal_to_start(*folder, {.rules = {}}), "rules that this start lacks"));
    DurableStore store(*folder);
    EXPECT_EQ(store.read("email::a@x"), "1");
    EXPECT_EQ(store.read("user::1::list"), list + "+");
    EXPECT_EQ(store.cas_of("user::1::list"), cas);
    EXPECT_GT(store.next_id(), 1002);
    EXPECT_EQ(store.flush_at(), test_start + 10);
    EXPECT_EQ(store.read("cached"), "v");
  }
}

TEST_F(TightDisk, IsDamagedIfItIsCutWithinItsSkippedFrames) {
  ASSERT_EQ(store_->set("order::1", patterned(1, 5000)), Outcome::ok);
  store_->compact();
  MemoryFolder::Files files = folder_.files();
  files["00000001.journal"] = {files["00000001.journal"].start.substr(0, 1000), 1000};
  MemoryFolder cut(files);
  EXPECT_TRUE(mentions(refusal_to_start(cut), "the file is cut short"));
}

}  // namespace
}  // namespace saekin::storage
