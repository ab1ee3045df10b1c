#pragma once

#include <string>
#include <string_view>

#include "server/dialects/session.h"
#include "tests/storage/test_store.h"

namespace saekin::server {

// A session with its own store. Tests pass bytes to it in the same way as a connection does.
class Peer {
 public:
  explicit Peer(size_t item_bytes_max, LoginOptions login = {}, storage::Schema rules = {})
      : store({.memory_bytes = 2 * mebibyte,
               .item_bytes_max = item_bytes_max,
               .rules = std::move(rules)}),
        options_(with_login(std::move(login))) {}

  // Adds the bytes to the session's input and runs one turn.
  Pause feed(std::string_view bytes) {
    held.append(bytes);
    const Progress progress = session_.serve(held.view(), parse_space_, context_, output);
    held.consume(progress.consumed_bytes);
    return progress.pause;
  }

  // Runs as many turns as the bytes need, and returns the replies.
  std::string answer_to(std::string_view bytes) {
    std::string replies;
    for (Pause pause = feed(bytes);; pause = feed("")) {
      replies += output.view();
      output.clear();
      if (pause != Pause::turn_over) {
        has_finished = pause == Pause::finished;
        return replies;
      }
    }
  }

  bool has_finished = false;  // answer_to() sets this when the session ends.
  storage::TestStore store;
  protocol::Buffer held;
  protocol::Buffer output;

 private:
  static Options with_login(LoginOptions login) {
    Options options;
    options.login = std::move(login);
    return options;
  }

  Options options_;
  Statistics statistics_{options_, store};
  Credentials credentials_{options_};
  Bucket bucket_{options_};
  RuleRequests rule_requests_{options_, store, {}};
  Context context_{{options_, statistics_, credentials_, bucket_, rule_requests_}, store};
  ParseSpace parse_space_;
  Session session_;
};

}  // namespace saekin::server
