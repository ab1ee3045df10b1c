#include "server/setup/command_line.h"

#include <iterator>
#include <sstream>
#include <stdexcept>

#include <gtest/gtest.h>

namespace saekin::server {
namespace {

Options parse(const std::string& line) {
  std::istringstream words(line);
  std::ostringstream out;
  const Machine machine{.cores = 6, .ram_bytes = 8192 * mebibyte};
  const std::vector<std::string> arguments(std::istream_iterator<std::string>(words), {});
  return parse_command_line(arguments, machine, out).value();
}

std::string complaint_about(const std::string& line) {
  try {
    parse(line);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no complaint";
}

TEST(CommandLine, DefaultsToLoopbackAndTheMachinesSize) {
  const Options options = parse("");
  EXPECT_EQ(options.listen, std::vector{ListenAddress{}});
  EXPECT_EQ(options.port, 11211);
  EXPECT_EQ(options.threads, 6);
  EXPECT_EQ(options.memory_bytes, 2048 * mebibyte);
  EXPECT_TRUE(options.evict);
}

TEST(CommandLine, TakesShortAndLongForms) {
  for (const char* line :
       {"-p 1 -s sock -t2 -m 64 -I 2m -c 5 -M -u me -vv -U 0",
        "--port=1 --unix-socket sock --threads=2 --memory-limit=64 --max-item-size=2048K "
        "--conn-limit=5 --disable-evictions --user=me --verbose --verbose --udp-port=0"}) {
    const Options o = parse(line);
    EXPECT_EQ(std::tuple(o.port, o.unix_socket, o.threads, o.memory_bytes, o.item_bytes_max),
              std::tuple(1, "sock", 2, 64 * mebibyte, 2 * mebibyte));
    EXPECT_EQ(std::tuple(o.connections_max, o.evict, o.user, o.verbosity),
              std::tuple(5, false, "me", 2));
  }
}

TEST(CommandLine, LetsALaterValueWin) {
  const Options options = parse("-m 64 -M -m 0128 -M");
  EXPECT_EQ(options.memory_bytes, 128 * mebibyte);
  EXPECT_FALSE(options.evict);
}

TEST(CommandLine, GathersAddressesInEveryForm) {
  const std::vector<ListenAddress> expected{{"localhost"}, {"127.0.0.1", 5}, {"::1"}, {"::1"},
                                            {"::1", 6},    {"::1", 7},       {"*"}};
  EXPECT_EQ(parse("-l localhost,127.0.0.1:5 -l ::1 -l [::1] -l [::1]:6,[::1]:7 -l *").listen,
            expected);
}

TEST(CommandLine, MakesRoomInTheBuffersForLargeItems) {
  EXPECT_EQ(parse("-I 100m").buffer_bytes_max, 400 * mebibyte);
  EXPECT_EQ(parse("--buffer-limit 8").buffer_bytes_max, 8 * mebibyte);
}

TEST(CommandLine, NamesWhatIsWrongInOneLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"-m lots", "'lots' is not a whole number"},
      {"-m 0", "--memory-limit"},
      {"-m=-1", "--memory-limit"},
      {"-m 99999999999999999999", "--memory-limit"},
      {"-p 65536", "from 0 to 65535"},
      {"-p", "--port"},
      {"-t 0", "--threads"},
      {"-c 0", "--conn-limit"},
      {"-I 100", "from 1k to 1024m"},
      {"-I 17592186044417m", "from 1k to 1024m"},
      {"-m 8 -I 5m", "more than half"},
      {"-U 11211", "UDP is not supported"},
      {"-l :5", "names no address"},
      {"-l host:port", "'port' is not a whole number"},
      {"--buffer-limit 3", "at least 4 times"},
      {"--bogus", "--bogus"},
      {"-p 1 2", "not expected: 2"},
  };
  for (const auto& [line, expected] : cases) {
    const std::string complaint = complaint_about(line);
    EXPECT_NE(complaint.find(expected), std::string::npos) << line << ": " << complaint;
    EXPECT_EQ(complaint.find('\n'), std::string::npos) << complaint;
  }
}

}  // namespace
}  // namespace saekin::server
