#include <tuple>

#include "tests/storage/orders/shop_fixture.h"

namespace saekin::storage {
namespace {

using Batches = ShopTest;

TEST_F(Batches, RunACheckoutAndReadItsTotal) {
  ASSERT_EQ(store_.put("stock::녹차", {.contents = {"2000", 7, test_start + 9}}).outcome,
            Outcome::ok);
  ASSERT_EQ(store_.set("cart::1", "x"), Outcome::ok);
  const std::string order = R"({"customer": 1, "amount":9000,"status":"paid","n":1e400})";
  const Json result =
      shop_.run(R"({"decr":"stock::녹차","by":2},{"add":"order::17","value":)" + order +
                R"(},{"delete":"cart::1","cas":")" + std::to_string(store_.cas_of("cart::1")) +
                R"("},{"get":"1::주문::값"})");
  const Json expected{{{"value", 1998}},
                      {{"cas", std::to_string(store_.cas_of("order::17"))}},
                      {{"found", true}},
                      {{"found", true},
                       {"cas", std::to_string(store_.cas_of("1::주문::값"))},
                       {"flags", 0},
                       {"value", 9000}}};
  EXPECT_EQ(result, (Json{{"ok", true}, {"results", expected}}));
  EXPECT_EQ(store_.read("order::17"), order);
  const LockedItem stock = store_.peek(store_.key("stock::녹차"));
  EXPECT_EQ(std::tuple(stock->flags(), stock->expiry + 0), std::tuple(7, test_start + 9));
}

TEST_F(Batches, ReturnARecordWithAHugeNumberAsAValue) {
  ASSERT_EQ(store_.set("1", R"({"n":1e400})"), Outcome::ok);
  ASSERT_EQ(store_.set("batch::t", R"({"steps":[{"g\u0065t":"1"}]})"), Outcome::ok);
  EXPECT_TRUE(store_.read("batch::t").value().ends_with(R"("value":{"n":1e400}}]})"));
}

TEST_F(Batches, LetEachStepSeeTheEarlierOnes) {
  const Json results = shop_.run(R"(
      {"incr":"n","initial":10,"by":5}, {"decr":"n","min":14}, {"get":"n"},
      {"set":"t","text":"안녕\n","flags":3,"ttl":5}, {"get":"t"},
      {"add":"b","base64":"/wA="}, {"get":"b"}, {"check":"b","exists":true},
      {"delete":"b"}, {"delete":"b"}, {"get":"b"}, {"check":"b","exists":false})")["results"];
  EXPECT_EQ(results[0]["value"], 15);
  EXPECT_EQ(results[2]["value"], 14);
  EXPECT_EQ(results[4],
            (Json{{"found", true}, {"cas", results[3]["cas"]}, {"flags", 3}, {"text", "안녕\n"}}));
  EXPECT_EQ(results[6]["base64"], "/wA=");
  EXPECT_EQ(results[7], Json::object());
  EXPECT_EQ((Json{results[8], results[9], results[10]}),
            Json::parse(R"([{"found":true},{"found":false},{"found":false}])"));
  store_.tick(5);
  EXPECT_EQ(store_.read("t"), std::nullopt);
}

TEST_F(Batches, ThatFailChangeNothingAndSayWhy) {
  ASSERT_EQ(store_.set("stock::녹차", "1"), Outcome::ok);
  ASSERT_EQ(store_.set("locked", "1"), Outcome::ok);
  ASSERT_TRUE(store_.fetch(store_.key("locked"), {.lock_seconds = 9}).item);
  const std::vector<std::tuple<std::string, std::string, std::string>> failures{
      {R"({"decr":"stock::녹차","by":2})", "conflict", "stock::녹차 is 1, and cannot go below 0"},
      {R"({"incr":"stock::녹차","max":1})", "conflict", "cannot go above 1"},
      {R"({"incr":"stock::녹차","by":18446744073709551615})", "conflict", "cannot go above"},
      {R"({"incr":"missing"})", "conflict", "has no initial"},
      {R"({"incr":"a"})", "conflict", "a is not a number"},
      {R"({"add":"a","text":""})", "conflict", "a exists"},
      {R"({"replace":"missing","text":""})", "conflict", "missing does not exist"},
      {R"({"set":"1","value":{},"cas":"5"})", "conflict", "1 has another CAS"},
      {R"({"delete":"missing","cas":"5"})", "conflict", "does not exist"},
      {R"({"check":"1","cas":"5"})", "conflict", "another CAS"},
      {R"({"check":"1","exists":false})", "conflict", "1 exists"},
      {R"({"incr":"locked"})", "conflict", "locked is locked"},
      {R"({"set":"order::1","value":{"customer":9}})", "conflict", R"("order::/customer")"},
      {R"({"set":"9::note","text":""})", "conflict", "the record of this child"},
      {R"({"set":"1","text":"pickle"})", "invalid", R"(1: rule "customer": the value is not)"},
      {R"({"set":"1","value":{},"ttl":5})", "invalid", "cannot have a lifetime"},
      {R"({"set":"order::007","value":{}})", "invalid", "no leading zero"},
      {R"({"incr":"1"})", "invalid", "a record takes no"},
      {R"({"incr":"seq::order"})", "invalid", "cannot write a sequence"},
      {R"({"delete":"email::a"})", "invalid", "cannot write"},
      {R"({"delete":"batch::0"})", "invalid", "cannot write"},
      {R"({"get":"names?records"})", "invalid", "a page with records"},
      {R"({"get":"revenue"},{"delete":"b"})", "invalid", "after the last write"},
      {R"({"set":"b","text":"","cass":"5"})", "invalid", R"(no member "cass")"},
      {R"({"set":"b","text":"","text":""})", "invalid", "repeated"},
      {R"({"add":"b","text":"","cas":"5"})", "invalid", "add takes no cas"},
      {R"({"set":"b","text":"","cas":5})", "invalid", "a string of digits"},
      {R"({"set":"b"})", "invalid", "exactly one of value"},
      {R"({"set":"b","get":"b"})", "invalid", "exactly one of set"},
      {R"({"set":"b","base64":"!"})", "invalid", "base64"},
      {R"({"get":""})", "invalid", "1 to 250 bytes"},
      {R"({"incr":"n","by":-1})", "invalid", "by must be"},
      {R"({"check":"b"})", "invalid", "exactly one of exists"},
      {"7", "invalid", "must be an object"}};
  for (const auto& [step, error, why] : failures) {
    const Json result = shop_.run(R"({"set":"a","text":"x"},)" + step);
    EXPECT_EQ((Json{result["ok"], result["step"], result["error"]}), (Json{false, 1, error}))
        << step;
    EXPECT_TRUE(mentions(result["why"], why));
    EXPECT_EQ(shop_.outcome, error == "conflict" ? Outcome::conflict : Outcome::invalid) << step;
    ASSERT_EQ(store_.read("a"), std::nullopt) << step;
  }
  for (const char* const text : {"", "[]", "{}", R"({"steps":[]})", R"({"steps":{}})",
                                 R"({"steps":[{"get":"a"}],"x":1})", "\x80\x04"}) {
    const Json result = shop_.run_text(text);
    EXPECT_EQ((Json{result["step"], result["error"]}), (Json{nullptr, "invalid"})) << text;
  }
}

TEST_F(Batches, AreJudgedOnTheirFinalState) {
  const auto set_email = [](const std::string& id, const std::string& email) {
    return Json{{"set", id}, {"value", {{"email", email}, {"active", true}}}}.dump();
  };
  EXPECT_TRUE(shop_.run(R"({"add":"order::1","value":{"customer":3}},)" + set_email("3", "c") +
                        "," + set_email("1", "a"))["ok"]);
  const Json swapped = shop_.run(set_email("1", "c") + "," + set_email("3", "a") +
                                 R"(,{"get":"email::a"},{"get":"by-email::c"})");
  EXPECT_EQ(swapped["results"][2]["value"], 3);
  EXPECT_EQ(swapped["results"][2]["cas"], std::to_string(store_.cas_of("email::a")));
  EXPECT_EQ(swapped["results"][3]["cas"], swapped["results"][0]["cas"]);

  const Json taken = shop_.run(set_email("2", "a") + R"(,{"set":"x","text":""})");
  EXPECT_EQ(taken["step"], 0);
  EXPECT_EQ(taken["why"], R"(2: rule "email::": another record holds this value (3))");
  EXPECT_EQ(shop_.run(set_email("4", "d") + "," + set_email("5", "d"))["step"], 1);
}

TEST_F(Batches, RunOnceHoweverOftenTheyAreSent) {
  const std::string text = R"({"steps":[{"incr":"stock::n","initial":0}]})";
  ASSERT_TRUE(store_.put("batch::t", {.contents = {text}}).created);
  const std::optional<std::string> result = store_.read("batch::t");
  store_.flush_all();
  store_.tick(59);

  MemoryFolder copy = killed();
  Start later = start_;
  later.time = store_.now();
  DurableStore store(copy, later);
  const Result retry = store.put("batch::t", {WriteMode::add, {text}});
  EXPECT_TRUE(retry.outcome == Outcome::ok && !retry.created);
  EXPECT_EQ(store.set("batch::t", text + ' '), Outcome::conflict);
  EXPECT_EQ(store.set("batch::t", "nonsense"), Outcome::conflict);
  EXPECT_EQ(store.read("batch::t"), result);
  EXPECT_EQ(store.read("stock::n"), "1");

  store.tick();
  EXPECT_EQ(store.set("batch::t", text, store.now() + 1'000'000), Outcome::ok);
  EXPECT_EQ(store.peek(store.key("batch::t"))->expiry + 0, store.now() + 24 * 60 * 60);
  EXPECT_EQ(store.erase("batch::t"), Outcome::ok);
  EXPECT_EQ(store.set("batch::t", text), Outcome::ok);
  EXPECT_EQ(store.read("stock::n"), "3");
}

TEST_F(Batches, ThatFailOrOnlyReadRunAfreshAndLeaveCacheItems) {
  const std::string take = R"({"steps":[{"decr":"stock::n"}]})";
  const std::string look = R"({"steps":[{"get":"stock::n"}]})";
  EXPECT_EQ(store_.set("batch::take", take), Outcome::conflict);
  EXPECT_EQ(store_.set("batch::look", look), Outcome::ok);
  {
    MemoryFolder copy = killed();
    DurableStore store(copy, start_);
    store.flush_all();
    EXPECT_FALSE(store.read("batch::take") || store.read("batch::look"));
  }
  ASSERT_EQ(store_.set("stock::n", "5"), Outcome::ok);
  EXPECT_EQ(store_.set("batch::take", take), Outcome::ok);
  EXPECT_EQ(store_.set("batch::look", look), Outcome::ok);
  EXPECT_EQ(shop_.get("batch::look")["results"][0]["value"], 4);
}

TEST_F(Batches, TakeNoOtherRequest) {
  const std::string text = R"({"steps":[{"get":"a"}]})";
  const Key key = store_.key("batch::t");
  ASSERT_EQ(store_.set("batch::t", text), Outcome::ok);
  EXPECT_EQ(store_.write(key, {WriteMode::replace, {text}}).outcome, Outcome::invalid);
  EXPECT_EQ(store_.write(key, {WriteMode::append, {text}}).outcome, Outcome::invalid);
  EXPECT_EQ(store_.write(key, {.contents = {text}, .cas = 1}).outcome, Outcome::invalid);
  EXPECT_EQ(store_.count(key, {}).outcome, Outcome::invalid);
  EXPECT_EQ(store_.remove(key, 1).outcome, Outcome::invalid);
  EXPECT_EQ(store_.fetch(key, {.new_expiry = never}).outcome, Outcome::invalid);
}

TEST_F(Batches, HaveLimits) {
  std::string steps = R"({"get":"a"})";
  for (size_t count = 1; count < steps_per_batch_max; ++count) {
    steps += R"(,{"get":"a"})";
  }
  const std::string text = R"({"steps":[)" + steps + "]}";
  EXPECT_EQ(store_.set("batch::" + std::string(200, 't'), text), Outcome::ok);
  EXPECT_EQ(store_.set("batch::" + std::string(201, 't'), text), Outcome::invalid);
  EXPECT_EQ(store_.set("batch::", text), Outcome::invalid);
  EXPECT_EQ(shop_.run(steps + R"(,{"get":"a"})")["error"], "too large");
  EXPECT_EQ(shop_.run(std::string(mebibyte, ' '))["error"], "too large");

  ASSERT_EQ(store_.set("a", std::string(600'000, 'a')), Outcome::ok);
  const Json result = shop_.run(R"({"set":"b","text":""},{"get":"a"},{"get":"a"})");
  EXPECT_EQ((Json{result["step"], result["error"]}), (Json{2, "too large"}));
  EXPECT_EQ(store_.read("b"), std::nullopt);
}

TEST(BatchesOfUniqueValues, AddAtMost4096ToOneIndex) {
  AccountStore store;
  const auto sign_up = [&](size_t users) {
    Json steps;
    for (size_t user = 0; user < users; ++user) {
      Json emails;
      for (size_t index = 0; index < 33; ++index) {
        emails.push_back(numbered("u@", user * 33 + index));
      }
      steps.push_back({{"set", numbered("user::", user)}, {"value", {{"email", emails}}}});
    }
    return store.set("batch::t", Json{{"steps", steps}}.dump());
  };
  EXPECT_EQ(sign_up(125), Outcome::too_large);
  EXPECT_EQ(sign_up(124), Outcome::ok);
  EXPECT_EQ(store.tally("email::").entries, 124 * 33);
}

TEST(BatchesOnAFullStore, SaySo) {
  AccountStore store({.memory_bytes = 4 * mebibyte}, shop_rules());
  for (size_t count = 0;
       store.set(numbered("stock::", count), std::string(999, 's')) == Outcome::ok;) {
    ++count;
  }
  Shop shop(store);
  const Json result = shop.run(Json{{"set", "stock::x"}, {"text", std::string(2000, 's')}}.dump());
  EXPECT_EQ((Json{result["step"], result["error"]}), (Json{nullptr, "full"}));
  EXPECT_EQ(shop.outcome, Outcome::no_memory);
}

TEST(BatchesInTheJournal, SurviveWholeOrNotAtAllWhereverItIsCut) {
  MemoryFolder folder;
  run_and_kill(folder, {}, [](DurableStore& store) {
    ASSERT_TRUE(Shop(store).run(R"({"set":"a","text":""},{"set":"order::1","text":""})")["ok"]);
  });
  const std::string journal = folder.files().at("00000001.journal").start;
  for (size_t end = sizeof(FileHeader); end <= journal.size(); ++end) {
    MemoryFolder::Files files = folder.files();
    files["00000001.journal"] = {journal.substr(0, end), end};
    MemoryFolder copy(files);
    EXPECT_EQ(DurableStore(copy).statistics().items, end == journal.size() ? 3 : 0) << end;
  }
}

}  // namespace
}  // namespace saekin::storage
