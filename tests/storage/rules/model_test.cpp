// Changes records at random. After each step, every lookup must be what a scan of them gives.

#include <array>
#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "tests/seed.h"
#include "tests/storage/rules/account_store.h"

namespace saekin::storage {
namespace {

constexpr size_t id_count = 12;
constexpr size_t person_count = 14;
const std::array<std::string, 4> cities{"서울", "부산", std::string(40, 'c'),
                                        std::string(100, 'C')};
const std::array<std::string, 3> suffixes{"주문", "주문::값", std::string(100, 's')};

std::string id_at(size_t number) {
  return number % 3 == 0 ? std::string(60, 'i') + std::to_string(number) : numbered("10", number);
}

// All the spellings of one person's address are the same to the index.
std::string address_of(size_t person, size_t spelling) {
  constexpr std::array names{"ren\u00e9ss", "RENE\u0301SS", "Ren\u00e9\u00df"};
  return numbered(names[spelling % names.size()], person) + "@example.com";
}

size_t person_at(const std::string& address) {
  return std::stoul(address.substr(address.find_first_of("0123456789")));
}

Strings values_of(const Json& field) {
  return field.is_string() ? Strings{field} : Strings(field.begin(), field.end());
}

class RulesModel : public testing::TestWithParam<bool> {
 protected:
  struct Stored {
    std::string value;
    UnixTime expiry;
  };

  void step() {
    const std::string id = id_at(below(id_count));
    const std::string key = "user::" + id + (below(3) == 0 ? "::" + suffixes[below(3)] : "");
    const uint64_t choice = below(100);
    if (choice < 55) {
      write(id, key);
    } else if (choice < 62) {
      ASSERT_EQ(store_.erase(key), model_.erase(key) != 0 ? Outcome::ok : Outcome::not_found);
    } else if (choice < 72) {
      touch(key);
    } else if (choice < 82) {
      press_on_memory();
    } else if (choice < 83) {
      store_.flush_all();
    } else if (choice < 90) {
      store_.sweep();
    } else {
      store_.pass_seconds(1);
    }
    forget_what_is_gone();
  }

  // Reading reclaims what has expired, so the lookups must also be right when they are read first.
  void check() {
    std::map<size_t, std::string> owners;
    std::map<std::string, std::set<std::string>> members;
    for (size_t number = 0; number < id_count; ++number) {
      const std::string id = id_at(number);
      if (const auto record = model_.find("user::" + id); record != model_.end()) {
        const Json profile = Json::parse(record->second.value);
        for (const std::string& address : values_of(profile["email"])) {
          owners[person_at(address)] = id;
        }
        for (const std::string& city : values_of(profile["address"]["city"])) {
          members[city].insert(id);
        }
      }
    }
    for (const std::string& city : cities) {
      ASSERT_EQ(store_.list("city::" + city), Strings(members[city].begin(), members[city].end()));
    }
    for (size_t person = 0; person < person_count; ++person) {
      ASSERT_EQ(store_.read("email::" + address_of(person, below(3))).value_or(""), owners[person]);
      ASSERT_EQ(store_.read("user-by-email::" + address_of(person, below(3))),
                value_of("user::" + owners[person]));
    }
    for (size_t number = 0; number < id_count; ++number) {
      if (model_.contains("user::" + id_at(number)) || below(8) == 0) {
        check_family(id_at(number));
      }
    }
  }

  void check_family(const std::string& id) {
    const std::string key = "user::" + id;
    std::set<std::string> children;
    for (const std::string& suffix : suffixes) {
      const std::string child = std::string(key).append("::").append(suffix);
      ASSERT_EQ(store_.read(child), value_of(child));
      if (model_.contains(child)) {
        children.insert(child);
      }
    }
    ASSERT_EQ(store_.read(key), value_of(key));
    if (model_.contains(key)) {
      ASSERT_EQ(store_.list("keys::" + id, "keys"), Strings(children.begin(), children.end()));
    } else {
      ASSERT_EQ(store_.read("keys::" + id), std::nullopt);
    }
  }

  AccountStore store_{{.memory_bytes = 4 * mebibyte, .evict = GetParam()}};
  std::map<Outcome, size_t> writes_;

 private:
  uint64_t below(uint64_t bound) { return random_() % bound; }
  UnixTime some_expiry() { return below(2) == 0 ? never : store_.now() + below(6); }

  std::optional<std::string> value_of(const std::string& key) const {
    return model_.contains(key) ? std::optional(model_.at(key).value) : std::nullopt;
  }

  Json some_of(auto make) {
    if (below(2) == 0) {
      return make();
    }
    Json array = Json::array();
    std::generate_n(std::back_inserter(array), below(4), make);
    return array;
  }

  bool is_held_by_another(const Json& email, const std::string& key) const {
    std::set<size_t> people;
    std::ranges::transform(values_of(email), std::inserter(people, people.end()), person_at);
    return std::ranges::any_of(model_, [&](const auto& other) {
      const bool is_record = other.first.find(':', 6) == std::string::npos;
      return is_record && other.first != key &&
             std::ranges::any_of(
                 values_of(Json::parse(other.second.value)["email"]),
                 [&](const auto& held) { return people.contains(person_at(held)); });
    });
  }

  void write(const std::string& id, const std::string& key) {
    const Json email = some_of([this] { return address_of(below(person_count), below(3)); });
    const Json city = some_of([this] { return cities[below(cities.size())]; });
    const size_t blanks = below(10) == 0 ? below(20'000) : below(50);
    const Stored stored{AccountStore::profile(email, city).append(blanks, ' '), some_expiry()};
    const auto mode = static_cast<WriteMode>(below(3));

    Outcome expected = Outcome::ok;
    if (mode == WriteMode::add && model_.contains(key)) {
      expected = Outcome::exists;
    } else if (mode == WriteMode::replace && !model_.contains(key)) {
      expected = Outcome::not_found;
    } else if (key == "user::" + id ? is_held_by_another(email, key)
                                    : !model_.contains("user::" + id)) {
      expected = Outcome::conflict;
    }
    const Outcome outcome =
        store_.put(key, {mode, {.value = stored.value, .expiry = stored.expiry}}).outcome;
    ++writes_[outcome];
    if (outcome == Outcome::ok) {
      model_[key] = stored;
    }
    ASSERT_EQ(outcome == Outcome::no_memory ? Outcome::ok : outcome, expected) << key;
  }

  void touch(const std::string& key) {
    const UnixTime expiry = some_expiry();
    ASSERT_EQ(store_.touch(store_.key(key), expiry), model_.contains(key));
    if (model_.contains(key)) {
      model_[key].expiry = expiry;
    }
  }

  // Cache items push from one side, and kept ones that soon expire use up the quota.
  void press_on_memory() {
    const bool keeps = below(4) == 0;
    const UnixTime expiry = store_.now() + 1 + below(3);
    for (size_t bytes = 200'000; bytes != 0;) {
      const std::string key = numbered(keeps ? "order::" : "cache::", below(1'000'000));
      const bool stored = store_.set(key, std::string(bytes, 'b'), expiry) == Outcome::ok;
      bytes = stored && keeps ? bytes : bytes / 3;
    }
  }

  void forget_what_is_gone() {
    std::erase_if(model_, [this](const auto& each) { return each.second.expiry <= store_.now(); });
    std::erase_if(model_, [this](const auto& each) {
      return !model_.contains(each.first.substr(0, each.first.find(':', 6)));
    });
  }

  std::mt19937_64 random_{test_seed()};
  std::map<std::string, Stored> model_;
};

TEST_P(RulesModel, LookupsEqualAScanOfTheRecords) {
  for (int count = 0; count < 4000; ++count) {
    ASSERT_NO_FATAL_FAILURE(step()) << "step " << count;
    ASSERT_NO_FATAL_FAILURE(check()) << "step " << count;
  }
  EXPECT_GT(writes_[Outcome::ok], 200);
  EXPECT_GT(writes_[Outcome::conflict], 200);
  EXPECT_GT(writes_[Outcome::no_memory], 10);

  for (size_t number = 0; number < id_count; ++number) {
    store_.erase("user::" + id_at(number));
  }
  store_.pass_seconds(10);
  store_.sweep_all();
  for (const RuleTally& rule : store_.rules().tallies()) {
    EXPECT_EQ(rule.entries, 0) << rule.name;
  }
  EXPECT_EQ(store_.statistics().item_bytes, 0);
  EXPECT_EQ(store_.kept_quota().used_bytes() % block_bytes, 0) << "only the lists' blocks remain";
}

INSTANTIATE_TEST_SUITE_P(Eviction, RulesModel, testing::Bool());

}  // namespace
}  // namespace saekin::storage
