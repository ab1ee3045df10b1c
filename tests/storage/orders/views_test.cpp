#include <limits>

#include "storage/schema/sort_keys.h"
#include "tests/storage/orders/shop_fixture.h"

namespace saekin::storage {
namespace {

using Views = ShopTest;

TEST_F(Views, OrderEveryKindOfNumberExactly) {
  const Strings ascending{"-1e300",
                          "-9223372036854775808",
                          "-9223372036854775807",
                          "-2",
                          "-1.5",
                          "-5e-324",
                          "0",
                          "5e-324",
                          "0.1",
                          "1",
                          "1.5",
                          "128",
                          "129",
                          "9007199254740992.0",
                          "9007199254740993",
                          "18446744073709551614",
                          "18446744073709551615",
                          "1e20"};
  Strings expected;
  for (const std::string& number : ascending) {
    expected.push_back(std::to_string(100 - expected.size()));
    ASSERT_EQ(store_.set("order::" + expected.back(), R"({"customer":1,"placed":)" + number + "}"),
              Outcome::ok);
  }
  EXPECT_EQ(shop_.all("1::주문?limit=4"), Json(expected));
  EXPECT_EQ(shop_.all("1::주문?desc&limit=1"), Json(Strings(expected.rbegin(), expected.rend())));
  for (size_t index = 0; index < ascending.size(); ++index) {
    const std::string& bound = ascending[index];
    const std::string key = std::string("1::주문?from=").append(bound).append("&to=").append(bound);
    EXPECT_EQ(shop_.all(key), Json(Strings{expected[index]})) << bound;
  }
  EXPECT_EQ(shop_.all("1::주문?from=-0.0&to=1.0&desc&limit=2"), ids({"91", "92", "93", "94"}));
  EXPECT_EQ(shop_.all("1::주문?from=2&to=1"), Json::array());
}

TEST_F(Views, BreakTiesByIdAndLeaveOutWhatLacksAField) {
  for (const char* const id : {"10", "9", "100"}) {
    ASSERT_EQ(
        shop_.put(std::string("order::") + id, {{"customer", "1"}, {"placed", 5}, {"note", 5}}),
        Outcome::ok);
  }
  ASSERT_EQ(shop_.put("order::1", {{"customer", 1}, {"placed", nullptr}}), Outcome::ok);
  EXPECT_EQ(shop_.all("1::주문?desc"), ids({"100", "10", "9"}));
  EXPECT_EQ(shop_.all("noted::5?from=10&to=99"), ids({"10"}));
  EXPECT_EQ(store_.read("77::주문"), R"({"ids":[],"next":null})");
  for (const Json& placed : {Json("5"), Json{5}, Json(true)}) {
    EXPECT_EQ(shop_.put("order::1", {{"placed", placed}}), Outcome::invalid) << placed;
  }
}

TEST_F(Views, OrderTextByItsFirstFortyBytes) {
  const std::string forty(40, 'z');
  const Strings names{"a", std::string("a\0", 2), "A b", forty + "2", forty + "1", "김", "김민지",
                      "이"};
  for (size_t index = 0; index < names.size(); ++index) {
    ASSERT_EQ(shop_.put(std::to_string(10 + index), {{"name", names[index]}}), Outcome::ok);
  }
  EXPECT_EQ(shop_.all("names?limit=1"), ids({"10", "11", "12", "13", "14", "15", "16", "17"}));
  EXPECT_EQ(shop_.all("names?starts=\u1100\u1175\u11b7"), ids({"15", "16"}));
  EXPECT_EQ(shop_.all("names?starts=a%20"), ids({"12"}));
  EXPECT_EQ(shop_.all("names?to=A"), ids({"10"}));
  EXPECT_EQ(shop_.all("names?from=b&to=김&desc&limit=1"), ids({"15", "14", "13"}));
  EXPECT_EQ(shop_.put("1", {{"name", 5}}), Outcome::invalid);

  for (const char* const id : {"te", "teas", "u"}) {
    ASSERT_EQ(store_.set(std::string("product::") + id, "{}"), Outcome::ok);
  }
  EXPECT_EQ(shop_.all("products?to=tea"), ids({"te", "tea"}));
  EXPECT_EQ(shop_.all("products?starts=tea&desc"), ids({"teas", "tea"}));
}

TEST_F(Views, AnswerAMistakeWithAValue) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"names?limt=5",
       "unknown option limt; the options are limit, desc, from, to, starts, records"},
      {"names?limit=0", "1 to 1000"},
      {"names?limit=1001", "1 to 1000"},
      {"names?limit", "needs = and a value"},
      {"names?desc=false", "takes no value"},
      {"names?desc&desc", "twice"},
      {"names?to=%f", "two hex digits"},
      {"names?to=%ff", "UTF-8"},
      {"names?to=" + std::string(41, 'a'), "at most 40 bytes"},
      {"noted::100%", "two hex digits"},
      {"noted::a?from=x", "whole number"},
      {"1::주문?from=nan", "must be a number"},
      {"1::주문?starts=1", "ordered by text"},
      {"spenders?records", "the options are limit, desc, from, to"},
      {"spenders?from=1.5", "whole number"},
      {"1::주문::값?desc", "takes no options"}};
  for (const auto& [key, words] : mistakes) {
    EXPECT_TRUE(mentions(shop_.get(key).at("error"), words)) << key;
  }
  EXPECT_EQ(shop_.get("names-of-others"), Json());
}

TEST(ViewPages, HaveKeysThatFitWhateverTheGroupAndTheOrder) {
  const IndexSchema view{.lookup = "v::", .field = {"g"}, .role = ViewSchema{{"o"}}};
  AccountStore store({}, {.records = {{"r::", "", {view}}}});
  Shop shop(store);
  for (const size_t group_bytes : {23, 24, 100}) {
    const std::string group(group_bytes, 'g');
    for (const char last : {'1', '2', '3'}) {
      ASSERT_EQ(shop.put("r::" + std::string(63, 'i') + last,
                         {{"g", group}, {"o", std::string(50, 'o')}}),
                Outcome::ok);
    }
    EXPECT_EQ(shop.all("v::" + group + "?limit=1&to=" + std::string(40, 'z')).size(), 3);
    EXPECT_EQ(shop.all("v::" + group + "x").size(), 0);
  }
  EXPECT_EQ(shop.put("r::1", {{"g", std::string(101, 'g')}}), Outcome::too_large);
}

TEST(ViewPages, HaveTheirWholeLimitAndKeepTheBlankAfterAPrefix) {
  const IndexSchema view{.lookup = "v", .field = {}, .trim = true, .role = ViewSchema{{"name"}}};
  AccountStore store({}, {.records = {{"r::", "", {view}}}});
  Shop shop(store);
  for (size_t number = 1000; number < 2001; ++number) {
    ASSERT_EQ(shop.put(numbered("r::" + std::string(60, 'i'), number),
                       {{"name", number == 1000 ? " Kim Min" : "Kimura"}}),
              Outcome::ok);
  }
  EXPECT_EQ(shop.get("v?limit=1000")["ids"].size(), 1000);
  EXPECT_EQ(shop.get("v?starts=Kim%20")["ids"].size(), 1);
}

TEST_F(Views, GiveRecordsUpToTheSizeLimit) {
  for (size_t number = 0; number < 150; ++number) {
    const std::string padding(number < 3 ? mebibyte - 200 : 10, 'p');
    ASSERT_EQ(shop_.put(numbered("order::", number),
                        {{"customer", 1}, {"placed", number}, {"p", padding}}),
              Outcome::ok);
  }
  EXPECT_EQ(shop_.get("1::주문")["ids"].size(), 100);
  EXPECT_EQ(shop_.get("1::주문?records")["records"].size(), 1);
  const Json records = shop_.all("1::주문?records", "records");
  ASSERT_EQ(records.size(), 150);
  EXPECT_EQ(records[149], (Json{{"id", "149"},
                                {"cas", std::to_string(store_.cas_of("order::149"))},
                                {"value", shop_.get("order::149")}}));
}

using Totals = ShopTest;

TEST_F(Totals, AreExactBeyondSixtyFourBits) {
  for (size_t number = 0; number < 6; ++number) {
    using Limits = std::numeric_limits<int64_t>;
    const Json order{{"customer", 1 + number % 2},
                     {"status", "paid"},
                     {"amount", number % 2 == 0 ? Limits::max() : Limits::min()}};
    ASSERT_EQ(shop_.put(numbered("order::", number), order), Outcome::ok);
  }
  EXPECT_EQ(store_.read("1::주문::값"), "27670116110564327421");
  EXPECT_EQ(store_.read("revenue"), "-3");
  EXPECT_EQ(store_.read("9::주문::값"), "0");
  EXPECT_EQ(store_.read("spenders?to=-27670116110564327424"),
            R"({"totals":[{"group":"2","total":-27670116110564327424}],"next":null})");
  for (const char* const amount : {"1.0", "\"5\"", "9223372036854775808", "[1]", "1e400"}) {
    EXPECT_EQ(store_.set("order::9", std::string(R"({"amount":)") + amount + "}"),
              Outcome::invalid);
  }
}

TEST(TotalsOnAFullStore, NeverStopADelete) {
  AccountStore store({.memory_bytes = 16 * mebibyte, .evict = false}, shop_rules());
  Shop shop(store);
  for (size_t number = 0; number < 3000; ++number) {
    ASSERT_EQ(store.set(std::to_string(number % 1000), "{}"), Outcome::ok);
    const Json order{{"customer", number % 1000}, {"status", "paid"}, {"amount", number}};
    ASSERT_EQ(shop.put(numbered("order::", number), order), Outcome::ok);
  }
  for (size_t count = 0;
       store.set(numbered("cache", count), std::string(500, 'c')) == Outcome::ok;) {
    ++count;
  }
  for (size_t number = 0; number < 3000; ++number) {
    ASSERT_EQ(store.erase(numbered("order::", number)), Outcome::ok) << number;
  }
}

TEST(Fields, MayBeCompoundTrimmedDigitsOnlyOrPartial) {
  const IndexSchema coupon{.lookup = "coupon::",
                           .field = {},
                           .unique = true,
                           .trim = true,
                           .parts = {{"shop"}, {"code"}}};
  const IndexSchema phone{.lookup = "phone::",
                          .field = {"phone"},
                          .unique = true,
                          .digits_only = true,
                          .where = {{{"level"}, {"1", "true"}}}};
  AccountStore store({}, {.records = {{"r::", "", {coupon, phone, {"on::", {"on"}}}}}});
  Shop shop(store);
  ASSERT_EQ(shop.put("r::1", {{"shop", "a:"}, {"code", "\u3000:b%\n"}, {"on", true}}), Outcome::ok);
  ASSERT_EQ(shop.put("r::2", {{"shop", "a"}, {"code", "::b%"}}), Outcome::ok);
  ASSERT_EQ(shop.put("r::3", {{"shop", 7}, {"code", " "}, {"phone", 1.5}}), Outcome::ok);
  EXPECT_EQ(store.read("coupon::a%3a::%3Ab%25%20"), "1");
  EXPECT_EQ(store.read("coupon::a::%3A%3Ab%25"), "2");
  EXPECT_EQ(store.tally("coupon::").entries, 2);
  EXPECT_EQ(store.list("on::true"), Strings{"1"});
  EXPECT_EQ(shop.put("r::4", {{"shop", {1, 2}}}), Outcome::invalid);

  ASSERT_EQ(shop.put("r::5", {{"phone", "０１０-1234"}, {"level", {5, "1"}}}), Outcome::ok);
  EXPECT_EQ(store.read("phone::(010) 12 34"), "5");
  EXPECT_EQ(shop.put("r::6", {{"phone", "0101234"}, {"level", true}}), Outcome::conflict);
  EXPECT_EQ(shop.put("r::6", {{"phone", "0101234"}, {"level", 2}}), Outcome::ok);
  EXPECT_EQ(shop.put("r::6", {{"phone", "none"}, {"level", 1}}), Outcome::ok);
  EXPECT_EQ(store.tally("phone::").entries, 1);
}

TEST(SortKeysOfSums, KeepTheOrderAndTheValue) {
  std::vector<absl::int128> sums{absl::Int128Min(), absl::Int128Max()};
  for (int bits = 0; bits < 127; ++bits) {
    const absl::int128 power = absl::int128(1) << bits;
    sums.insert(sums.end(), {power - 1, power, -power, -power - 1});
  }
  for (const absl::int128 sum : sums) {
    const std::string member = sort_key_of_sum(sum) + "group";
    ASSERT_EQ(split_ranking_member(member).sum, sum);
    ASSERT_EQ(split_ranking_member(member).group, "group");
    for (const absl::int128 other : sums) {
      ASSERT_EQ(member < sort_key_of_sum(other) + "a", sum < other);
    }
  }
}

}  // namespace
}  // namespace saekin::storage
