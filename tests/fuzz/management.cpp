#include "tests/fuzz/conversation.h"
#include "tests/fuzz/target.h"

void saekin::fuzz(std::string_view input) {
  constexpr std::string_view opening =
      "POST /pools/default/buckets/default/scopes HTTP/1.1\r\n"
      "Authorization: Basic YTpi\r\nContent-Length: 6\r\n\r\nname=a";
  const std::string replies = converse(opening, input, input.size() % 2 == 0 ? input.size() : 7);
  require(replies.empty() || replies.starts_with("HTTP/1.1 "), "a reply is HTTP");
}
