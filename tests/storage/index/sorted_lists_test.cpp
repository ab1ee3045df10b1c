#include "storage/index/sorted_lists.h"

#include <map>
#include <random>

#include <gtest/gtest.h>

#include "tests/seed.h"

namespace saekin::storage {
namespace {

using Members = std::vector<std::string>;

class ListsModel : public testing::Test {
 protected:
  static constexpr size_t memory_bytes = size_t{32} * 1024 * 1024;
  static constexpr UnixTime now = 5;

  void add(const std::string& list, const std::string& member, UnixTime expiry) {
    if (model_[list].insert_or_assign(member, expiry).second) {
      Reservation reservation(pool_);
      ASSERT_TRUE(reservation.reserve(lists_.blocks_needed(1)));
      lists_.add(list, member, expiry, reservation, lists_.prefetch(list, member));
    } else {
      lists_.set_expiry(list, member, expiry);
    }
    lists_.compact();
  }

  void remove_from(const std::string& list, const std::string& member) {
    if (const auto found = model_[list].lower_bound(member); found != model_[list].end()) {
      lists_.remove(list, found->first, lists_.prefetch(list, found->first));
      lists_.compact();
      model_[list].erase(found);
    }
  }

  Members live_in(const std::string& list, const MemberRange& range) const {
    Members live;
    lists_.scan(list, range, [&](std::string_view member, UnixTime expiry) {
      if (expiry > now) {
        live.emplace_back(member);
      }
      return true;
    });
    return live;
  }

  void check() {
    for (const auto& [list, members] : model_) {
      std::vector<std::string> live;
      for (const auto& [member, expiry] : members) {
        if (expiry > now) {
          live.push_back(member);
        }
      }
      ASSERT_EQ(live_in(list, {}), live);
      const size_t low = live.size() / 4;
      const size_t high = live.size() / 2;
      if (!live.empty()) {
        ASSERT_EQ(live_in(list, {.is_descending = true}), Members(live.rbegin(), live.rend()));
        ASSERT_EQ(live_in(list, {live[low], live[high]}), Members(&live[low], &live[high]));
        ASSERT_EQ(live_in(list, {live[low], live[high], true}).size(), high - low);
      }
      ASSERT_TRUE(lists_.contains_all(list, live));
      ASSERT_FALSE(lists_.has_more_than(live.size(), list, now));
      ASSERT_TRUE(live.empty() || lists_.has_more_than(live.size() - 1, list, now));
    }
  }

  BlockPool pool_{memory_bytes, memory_bytes, 0};
  KeptQuota quota_{memory_bytes};
  SortedLists lists_{pool_, quota_, /*has_expiries=*/true};
  std::map<std::string, std::map<std::string, UnixTime>> model_;
};

TEST_F(ListsModel, AgreesWithAMapWhileItGrowsAndShrinks) {
  const std::vector<std::string> names{"", "a", "ab", std::string(100, 'n')};
  std::mt19937_64 random(test_seed());
  for (const uint64_t percent_added : {90, 50, 10, 70, 0, 0}) {
    for (size_t count = 1; count <= 20'000; ++count) {
      const std::string& list = names[random() % names.size()];
      const std::string member = std::to_string(random() % 50'000) +
                                 std::string(random() % 4 == 0 ? random() % 86 : 0, 'x');
      if (random() % 100 < percent_added) {
        add(list, member, static_cast<UnixTime>(random() % 20));
      } else {
        remove_from(list, percent_added == 0 ? "" : member);
      }
      if (count % 2000 == 0) {
        ASSERT_NO_FATAL_FAILURE(check());
      }
    }
  }
  EXPECT_EQ(lists_.size(), 0);
  EXPECT_EQ(quota_.used_bytes() % block_bytes, 0) << "only the directory's blocks remain";
  EXPECT_LE(pool_.blocks_in_use(), 6);
}

TEST_F(ListsModel, AgreesWithAMapWhenMostListsAreShort) {
  std::mt19937_64 random(test_seed());
  for (const uint64_t percent_added : {90, 50, 10}) {
    for (size_t count = 0; count < 20'000; ++count) {
      const uint64_t number = random() % 3000;
      const std::string list = std::string(number % 20, '\0') + std::to_string(number);
      const std::string member = std::to_string(random() % 1000);
      random() % 100 < percent_added ? add(list, member, never) : remove_from(list, member);
    }
    ASSERT_NO_FATAL_FAILURE(check());
  }
}

TEST_F(ListsModel, StoresANameOnceInALeaf) {
  constexpr size_t members = 50'000;
  for (size_t id = 0; id < members; ++id) {
    add(std::string(100, 'n'), std::to_string(id), never);
  }
  EXPECT_LT(lists_.bytes() / members, 30);
}

TEST_F(ListsModel, IgnoresAHintFromBeforeASplit) {
  for (size_t id = 10'000; id < 30'000; ++id) {
    add("a", std::to_string(id), never);
  }
  const SortedLists::Hint hint = lists_.prefetch("a", "20000z");
  ASSERT_TRUE(hint.position);
  for (size_t id = 0; id < 2000; ++id) {
    add("a", "20000-" + std::to_string(id), never);
  }

  Reservation reservation(pool_);
  ASSERT_TRUE(reservation.reserve(lists_.blocks_needed(1)));
  lists_.add("a", "20000z", never, reservation, hint);
  model_["a"]["20000z"] = never;
  check();
}

}  // namespace
}  // namespace saekin::storage
