#include "storage/json/body.h"

#include <gtest/gtest.h>

#include "storage/json/validity.h"
#include "tests/fuzz/seeds.h"

namespace saekin::storage::json {
namespace {

using namespace std::string_literals;

Answer get(const std::string& text, const std::string& path) {
  offer_json_seed(text, {Mutation::Kind::remove, path});
  return Body(text).answer({Query::Kind::get, path});
}

std::string nested(size_t depth) {
  return std::string(depth, '[') + std::string(depth, ']');
}

TEST(JsonPaths, SpellAnyName) {
  const std::string text = R"({"a.b":1,"x`y":2,"[0]":3,"q\"\\":4,"\uc8fc문":5," ":6,"d":7,"d":8})";
  const std::vector<std::string> paths{"`a.b`",       "x``y", "`[0]`", R"(q\"\\)",
                                       R"(주\ubb38)", " ",    "d"};
  for (size_t index = 0; index < paths.size(); ++index) {
    EXPECT_EQ(get(text, paths[index]).text, std::to_string(index + 1)) << paths[index];
  }
}

TEST(JsonPaths, MatchEveryKindOfEscape) {
  const std::string text = R"({"\ud83d":1,"\ud83d\u0041":2,"\ud83d\ude00":3,"a\/\n\u00e9":4})";
  EXPECT_EQ(get(text, "😀").text, "3");
  EXPECT_EQ(get(text, R"(a/\né)").text, "4");
  EXPECT_EQ(get(text, "a/").fault, Fault::path_not_found);
}

TEST(JsonPaths, FindTheLastElementsOfLongAndShortArrays) {
  const std::string filler = "\"" + std::string(5000, ',') + R"(]\"", )" + nested(40) + " , ";
  const std::string text = "[" + filler + "[" + filler + R"({"a":[1,[2, 3 ]]}]])";
  EXPECT_EQ(get(text, "[-1][-1].a[-1][-1]").text, "3");
  EXPECT_EQ(get(text, "[-1][-1].a[-1][-1][-1]").fault, Fault::path_mismatch);
}

TEST(JsonPaths, ThatAreMalformedOrTooBigAreRefused) {
  for (const std::string& path :
       {"."s, ".a"s, "a."s, "a..b"s, "a["s, "a]"s, "a[]"s, "a[x]"s, "a[-2]"s, "a[+1]"s, "a[0]b"s,
        "a.[0]"s, "`a"s, "a\""s, "a\\"s, "\xff"s, "a\"\0"s, "[99999999999999999999]"s}) {
    EXPECT_EQ(get("{}", path).fault, Fault::path_invalid) << path;
  }
  EXPECT_EQ(get("{}", std::string(1024, 'a')).fault, Fault::path_not_found);
  EXPECT_EQ(get("{}", std::string(1025, 'a')).fault, Fault::path_too_big);
  std::string path;
  for (size_t steps = 0; steps < 32; ++steps) {
    path += "[-1]";
  }
  EXPECT_EQ(get(nested(33), path).text, "[]");
  EXPECT_EQ(get(nested(34), path + "[0]").fault, Fault::path_too_big);
}

TEST(JsonBodies, AreJudgedWholeWhateverTheirNumbers) {
  const std::string huge = "123456789012345678901234567890";
  EXPECT_EQ(get("[" + huge + ", 1]", "[0]").text, huge);
  EXPECT_EQ(get(R"({"\udc00":"cut \ud83d","a":1})", "a").text, "1");
  EXPECT_EQ(get(R"(["\ud8"])", "[0]").fault, Fault::not_json);
  for (const std::string& text :
       {""s, " "s, "[1,tru]"s, "[1] 2"s, "[1,\"\xff\"]"s, "[" + huge + ",01]", "[" + huge + "]\0x"s,
        "\xef\xbb\xbf[" + huge + "]", std::string(100'000, '[')}) {
    EXPECT_EQ(get(text, "[0]").fault, Fault::not_json) << text.substr(0, 50);
  }
}

TEST(JsonBodies, NeverGrowDeeperThanCanBeRead) {
  EXPECT_EQ(get(nested(depth_max), "[0]").fault, Fault::none);
  EXPECT_EQ(get(nested(depth_max + 1), "[0]").fault, Fault::document_too_deep);
  for (const auto& [kind, path] : {std::pair(Mutation::Kind::append, ""),
                                   {Mutation::Kind::insert_at, "[0]"},
                                   {Mutation::Kind::replace, "[0]"}}) {
    Body body("[0]");
    EXPECT_EQ(body.apply({kind, path, nested(depth_max)}).fault, Fault::value_too_deep);
    EXPECT_EQ(body.apply({kind, path, nested(depth_max - 1)}).fault, Fault::none);
    EXPECT_EQ(validate(body.text()), Fault::none);
  }
}

TEST(JsonValues, CannotBreakOutOfTheirPlace) {
  Body body(R"({"a":[]})");
  for (const char* const value : {"", " ", "1,", "1],\"b\":[2", "1,\"b\":2", "1}"}) {
    EXPECT_EQ(body.apply({Mutation::Kind::upsert, "a", value}).fault, Fault::value_invalid);
    EXPECT_EQ(body.apply({Mutation::Kind::append, "a", value}).fault, Fault::value_invalid);
    EXPECT_EQ(body.apply({Mutation::Kind::add_unique, "a", value}).fault, Fault::value_invalid);
    EXPECT_EQ(body.apply({Mutation::Kind::count, "n", value}).fault, Fault::delta_invalid);
  }
  EXPECT_EQ(body.text(), R"({"a":[]})");
}

}  // namespace
}  // namespace saekin::storage::json
