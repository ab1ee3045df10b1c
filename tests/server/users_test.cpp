#include "server/security/users.h"

#include <stdexcept>
#include <string>

#include <gtest/gtest.h>

#include "server/setup/text_file.h"
#include "tests/temporary_file.h"

namespace saekin::server {
namespace {

using namespace std::string_literals;

std::string complaint_about_users(const std::string& path) {
  try {
    const Users users({.users_file = path});
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no complaint";
}

TEST(Users, ReadsTheFileHoweverItWasSaved) {
  for (const char* contents :
       {"app:s3:c #ret\n민지:암호\n", "app:s3:c #ret\n민지:암호", "app:s3:c #ret\r\n민지:암호\r\n",
        "app:s3:c #ret\r민지:암호\r", "\ufeffapp:s3:c #ret\n민지:암호\n",
        "\n# who may log in\n app : s3:c #ret \n\t\n\n민지:암호\t\n\n"}) {
    const TemporaryFile file(contents);
    const Users users({.users_file = file.path()});
    EXPECT_TRUE(users.accepts("app", "s3:c #ret") && users.accepts("민지", "암호")) << contents;
  }
}

TEST(Users, AcceptsOnlyAWholeNameWithItsOwnPassword) {
  const TemporaryFile file("app:old\napp:new\nother:theirs\n");
  const Users users({.users_file = file.path(), .user = "env", .password = "var"});
  EXPECT_TRUE(users.accepts("app", "old") && users.accepts("app", "new"));
  EXPECT_TRUE(users.accepts("env", "var"));
  for (const auto& [name, password] :
       std::vector<std::pair<std::string, std::string>>{{"app", "theirs"},
                                                        {"app", "ol"},
                                                        {"app", "old\0"s},
                                                        {"ap", "pold"},
                                                        {"APP", "old"},
                                                        {"app", ""},
                                                        {"", ""}}) {
    EXPECT_FALSE(users.accepts(name, password)) << name << ' ' << password;
  }
}

TEST(Users, ASaslNameWorksWithOrWithoutItsHost) {
  const TemporaryFile file("app@cache-1:secret\n");
  const Users sasl({.sasl_file = file.path()});
  EXPECT_TRUE(sasl.accepts("app", "secret") && sasl.accepts("app@cache-1", "secret"));
  EXPECT_FALSE(Users({.users_file = file.path()}).accepts("app", "secret"));
}

TEST(Users, NamesTheLineAndTheCauseButNoSecret) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", " lists 0 users"},
      {"\n# nobody\n", " lists 0 users"},
      {"a:b\r\n\r\napp hunter2\r\n", ":3: there is no colon"},
      {":hunter2", ":1: the name must be 1 to 255 bytes"},
      {"hunter2:", ":1: the password must be 1 to 1024 bytes"},
      {"a:hunter2" + std::string(1018, 'x'), ":1: the password must be"},
      {"\xff\xfe"
       "a\0:\0b\0"s,
       ":1: holds a zero byte, as UTF-16 does"},
      {std::string(text_file_bytes_max + 1, '\n'), " is larger than"},
  };
  for (const auto& [contents, expected] : cases) {
    const TemporaryFile file(contents);
    const std::string complaint = complaint_about_users(file.path());
    EXPECT_TRUE(complaint.starts_with(file.path() + expected)) << complaint;
    EXPECT_EQ(complaint.find("hunter2"), std::string::npos) << complaint;
  }
  EXPECT_EQ(complaint_about_users("/no/such/file"),
            "cannot read /no/such/file: No such file or directory");
  EXPECT_EQ(complaint_about_users("/"), "cannot read /: Is a directory");
}

}  // namespace
}  // namespace saekin::server
