#include <gtest/gtest.h>

#include "tests/storage/rules/account_store.h"

namespace saekin::storage {
namespace {

std::string with_email(const std::string& json) {
  return R"({"email":)" + json + "}";
}

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  while (times-- != 0) {
    all += text;
  }
  return all;
}

std::string array_up_to(size_t count) {
  Json array = Json::array();
  while (array.size() < count) {
    array.push_back(array.size());
  }
  return array.dump();
}

// A record stores a key as its place in the value, if the value is short and has the same text.
TEST(IndexKeys, FollowARewriteWhereverTheyAreInTheValue) {
  AccountStore store;
  std::string previous = "none";
  for (const size_t padding_bytes : {0, 900, 945, 990, 1024, 5000}) {
    for (const size_t key_bytes : {1, 2, 3, 20, 63, 64}) {
      for (const char letter : {'x', 'y', 'Z', 'e'}) {
        const std::string email(key_bytes, letter);
        const std::string value = std::string(padding_bytes, ' ') + with_email('"' + email + '"');
        ASSERT_EQ(store.set("user::1", value), Outcome::ok);
        ASSERT_TRUE(store.touch(store.key("user::1"), test_start + 100));
        EXPECT_EQ(store.read("email::" + email), "1") << value;
        EXPECT_EQ(store.read("email::" + std::exchange(previous, email)), std::nullopt) << value;
      }
    }
  }
  EXPECT_EQ(store.erase("user::1"), Outcome::ok);
  EXPECT_EQ(store.tally("email::").entries, 0);
}

// Five indexes of one field find more text than a record may save by packing.
TEST(IndexKeys, UseTheSameQuotaWhetherOrNotTheyArePacked) {
  Schema rules{.records = {{"user::"}}};
  for (size_t number = 0; number < 5; ++number) {
    rules.records[0].indexes.push_back(
        {.lookup = numbered("by", number) + "::", .field = {"email"}, .ignore_case = true});
  }
  AccountStore store({}, rules);
  const auto bytes_with = [&](char letter) {
    Json emails = Json::array();
    while (emails.size() < 10) {
      emails.push_back(std::string(50 + emails.size(), letter));
    }
    EXPECT_EQ(store.set_user("1", emails), Outcome::ok);
    EXPECT_EQ(store.list("by4::" + std::string(59, letter)), Strings{"1"});
    return store.tally("user::").bytes();
  };
  EXPECT_EQ(bytes_with('x'), bytes_with('X'));
}

TEST(IndexKeys, TakeFourBytesOfARecordThatHasTheirText) {
  AccountStore store;
  ASSERT_EQ(store.set_user("1", "lily@example.com", "서울"), Outcome::ok);
  EXPECT_EQ(store.get(store.key("user::1"))->index_keys_bytes(), 2 * 4);
}

TEST(IndexKeys, AreNormalisedInFieldsAndLookupsAlike) {
  const std::string decomposed_ga = "\u1100\u1161";
  const std::vector<std::pair<std::string, Strings>> cases{
      {R"({"\u0065mail":"\uc11c\uc6b8"})", {"서울", "\u1109\u1165\u110b\u116e\u11af"}},
      {with_email(R"("Straße")"), {"STRASSE", "strasse", "stra\u1e9ee"}},
      {with_email("\"\u03b1\u0345\u0301\""), {"\u03b1\u0301\u0345", "\u1fb4"}},
      {with_email(R"("a b\u0000c")"), {std::string("A B\0C", 5)}},
      {with_email("-5"), {"-5"}},
      {with_email("18446744073709551615"), {"18446744073709551615"}},
      {with_email(R"([5,"5",null,"","X","x"])"), {"5", "x"}},
      {with_email(array_up_to(64)), {"0", "63"}},
      {with_email("[" + repeated("7,", 100) + "7]"), {"7"}},
      {with_email('"' + std::string(200, 'x') + '"'), {std::string(200, 'X')}},
      {with_email('"' + repeated(decomposed_ga, 66) + '"'), {repeated("가", 66)}},
      {with_email("\"x\"") + std::string(100'000, ' '), {"x"}},
  };
  for (const auto& [value, lookups] : cases) {
    AccountStore store;
    ASSERT_EQ(store.set("user::1", value), Outcome::ok) << value;
    EXPECT_EQ(store.read("user::1"), value);
    for (const std::string& lookup : lookups) {
      EXPECT_EQ(store.read("email::" + lookup), "1") << lookup;
    }
  }
}

TEST(IndexKeys, KeepTheirCaseUnlessTheIndexIgnoresIt) {
  AccountStore store;
  store.set_user("1", nullptr, "Orle\u0301ans");
  EXPECT_EQ(store.list("city::Orl\u00e9ans"), Strings{"1"});
  EXPECT_EQ(store.list("city::orl\u00e9ans"), Strings{});
  EXPECT_EQ(store.list("city::\xff"), Strings{});
}

TEST(IndexKeys, AMissingOrEmptyFieldMakesNoEntry) {
  AccountStore store;
  for (const char* value : {"{}", R"({"email":null,"address":5})", R"({"email":"","address":[1]})",
                            R"({"email":[],"address":{},"other":1,"other":1.5})"}) {
    EXPECT_EQ(store.set("user::1", value), Outcome::ok) << value;
    EXPECT_EQ(store.tally("email::").entries + store.tally("city::").entries, 0) << value;
  }
}

TEST(IndexKeys, APointerStepsIntoArrays) {
  const IndexSchema second{.lookup = "b::", .field = {"a", "1"}, .unique = true};
  TestStore store({.rules = {.records = {{.prefix = "r::", .indexes = {second}}}}});
  EXPECT_EQ(store.set("r::short", R"({"a":["x"]})"), Outcome::ok);
  EXPECT_EQ(store.set("r::array", R"({"a":["x","y"]})"), Outcome::ok);
  EXPECT_EQ(store.set("r::object", R"({"a":{"1":"z"}})"), Outcome::ok);
  EXPECT_EQ(store.read("b::x"), std::nullopt);
  EXPECT_EQ(store.read("b::y"), "array");
  EXPECT_EQ(store.read("b::z"), "object");
}

TEST(IndexKeys, AValueThatCannotBeIndexedIsRefusedWithItsCause) {
  struct Case {
    std::string value;
    Outcome outcome;
    std::string words;
  };
  const std::string serialisation = "serialisation and compression";
  const std::vector<Case> cases{
      {"", Outcome::invalid, serialisation},
      {"[]", Outcome::invalid, serialisation},
      {"\x80\x04\x95pickle", Outcome::invalid, serialisation},
      {"{}{}", Outcome::invalid, serialisation},
      {R"({"a":tru})", Outcome::invalid, serialisation},
      {"{\"a\":\"\xff\"}", Outcome::invalid, serialisation},
      {with_email("18446744073709551616"), Outcome::invalid, "64 bits"},
      {with_email(R"(["a","\ud83d"])"), Outcome::invalid, "surrogate"},
      {R"({"a":018446744073709551616})", Outcome::invalid, serialisation},
      {R"({"a":1e999e})", Outcome::invalid, serialisation},
      {R"({"a":"\ud83d\x"})", Outcome::invalid, "malformed escape"},
      {R"({"a":"\ud83d)", Outcome::invalid, serialisation},
      {"\xef\xbb\xbf{}", Outcome::invalid, serialisation},
      {with_email(repeated("[", 2000) + repeated("]", 2000)), Outcome::invalid, "deep"},
      {R"({"email":"a","\u0065mail":"a"})", Outcome::invalid,
       R"("email::": the indexed field app)"},
      {R"({"address":{},"address":{"city":"a"}})", Outcome::invalid, R"("city::")"},
      {with_email("1.0"), Outcome::invalid, "must be a string"},
      {with_email("[[]]"), Outcome::invalid, "must be a string"},
      {with_email("{}"), Outcome::invalid, "must be a string"},
      {with_email("[[1]]"), Outcome::invalid, "must be a string"},
      {with_email(array_up_to(65)), Outcome::too_large, "64"},
      {with_email('"' + std::string(201, 'x') + '"'), Outcome::too_large, "200"},
      {with_email('"' + std::string(199, 'x') + "\u0130\""), Outcome::too_large, "200"},
      {AccountStore::profile("new", std::string(101, 'x')), Outcome::too_large, "100"},
      {with_email("\"a\"") + std::string(mebibyte, ' '), Outcome::too_large, "-I"},
  };
  AccountStore store;
  store.set_user("1", "old");
  for (const auto& [value, outcome, words] : cases) {
    const Result result = store.put("user::1", {.contents = {value}});
    ASSERT_EQ(result.outcome, outcome) << value;
    EXPECT_NE(result.refusal.explain().find(words), std::string::npos) << result.refusal.explain();
    EXPECT_EQ(store.read("user-by-email::old"), AccountStore::profile("old", nullptr));
  }
  EXPECT_EQ(store.tally("email::").entries, 1);
}

TEST(IndexKeys, ValidJsonInAnotherFieldIsNoReasonToRefuse) {
  for (const char* const member :
       {R"("a":100000000000000000000)", R"("a":[-98765432109876543210,1e999,1.5])",
        R"("a":"\ud83d")", R"("a":"\udc00\ud83d\ude00\\ud83d\"")", R"("\ud83d" : 1)",
        R"("address":"\ud83d")"}) {
    AccountStore store;
    const std::string value = "{" + std::string(member) + R"(,"email":["\ud83d\ude00",-5]})";
    ASSERT_EQ(store.set("user::1", value), Outcome::ok) << value;
    EXPECT_EQ(store.read("user-by-email::\U0001f600"), value);
    EXPECT_EQ(store.read("email::-5"), "1");
  }
}

TEST(IndexKeys, AStarStandsForEveryElementOfAnArray) {
  const IndexSchema logins{.lookup = "login::", .field = {"logins", "*", "name"}, .unique = true};
  TestStore store({.rules = {.records = {{.prefix = "r::", .indexes = {logins}}}}});
  EXPECT_EQ(store.set("r::1", R"({"logins":[{"name":"kim"},5,{},{"name":["a","kim"]}]})"),
            Outcome::ok);
  EXPECT_EQ(store.set("r::2", R"({"logins":[{"name":"lee"},{"name":"kim"}]})"), Outcome::conflict);
  EXPECT_EQ(store.set("r::2", R"({"logins":{"*":{"name":"lee"},"x":{"name":"kim"}}})"),
            Outcome::ok);
  EXPECT_EQ(store.read("login::a"), "1");
  EXPECT_EQ(store.read("login::lee"), "2");

  Json many = Json::array();
  while (many.size() < 65) {
    many.push_back({{"name", many.size()}});
  }
  EXPECT_EQ(store.set("r::3", Json{{"logins", many}}.dump()), Outcome::too_large);
}

TEST(IndexKeys, AlwaysFitInTheKeyOfTheirLookup) {
  const std::string prefix(prefix_bytes_max, 'p');
  const IndexSchema email{.lookup = "e::", .field = {"email"}, .unique = true, .follow = prefix};
  TestStore store({.rules = {.records = {{.prefix = "r::", .indexes = {email}}}}});
  const std::string longest(key_bytes_max - prefix.size(), 'x');
  EXPECT_EQ(store.set("r::1", with_email('"' + longest + "x\"")), Outcome::too_large);
  EXPECT_EQ(store.set("r::1", with_email('"' + longest + '"')), Outcome::ok);
  EXPECT_TRUE(store.read(prefix + longest));
}

}  // namespace
}  // namespace saekin::storage
