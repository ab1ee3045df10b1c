#include "cli/remote/memcached_items.h"

#include <algorithm>
#include <vector>

#include "cli/local/failure.h"
#include "cli/local/progress.h"
#include "cli/remote/spool.h"
#include "cli/remote/text_replies.h"
#include "protocol/text/key_spelling.h"
#include "protocol/text/reply.h"
#include "storage/base/numbers.h"

namespace saekin::cli {
namespace {

namespace text = protocol::text;

// memcached has one crawler, and answers BUSY while it looks for expired items.
std::string start_listing(TextConversation& source, const std::string& classes) {
  constexpr int attempts_max = 100;
  for (int attempt = 0; attempt < attempts_max; ++attempt) {
    source.send_line("lru_crawler metadump " + classes);
    if (std::string line = receive_answer(source); !line.starts_with("BUSY")) {
      return line;
    }
    pause_for(std::chrono::milliseconds(300));
  }
  throw Failure(ExitCode::refused, "the source stays busy with another listing of its keys");
}

Item item_in_listing(const std::string& line) {
  text::Words words(line);
  const std::string_view key = words.take();
  const std::string_view expiry = words.take();
  if (!key.starts_with("key=") || !expiry.starts_with("exp=")) {
    throw Failure(ExitCode::refused, "the source does not list its keys: " + line);
  }
  // An item that never expires has -1.
  return {.key = percent_decoded(key.substr(4)),
          .expiry = storage::number_in<uint32_t>(expiry.substr(4)).value_or(0)};
}

// The keys are listed before any is read, because a get can move its item past the crawler.
Spool list_keys(TextConversation& source) {
  // A walk of the hash table misses no key, but older versions can walk only their LRU lists.
  std::string line = start_listing(source, "hash");
  if (line.starts_with("BADCLASS")) {
    line = start_listing(source, "all");
  }
  Spool keys;
  Progress progress("keys listed");
  for (; line != "END"; line = receive_answer(source)) {
    if (line != "OK") {
      keys.add(item_in_listing(line));
      progress.update(keys.size());
    }
  }
  return keys;
}

// Every version has `get`. Only a key that a newer version was given in base64 needs `mg`.
void ask_for_values(TextConversation& source, const std::vector<Item>& items) {
  protocol::Buffer requests;
  for (const Item& item : items) {
    text::write(requests, requests.empty() ? "" : text::line_end);
    if (text::is_one_word(item.key)) {
      text::write(requests, "get ", item.key);
    } else {
      text::write(requests, "mg ");
      text::write_base64(requests, item.key);
      text::write(requests, " b f v");
    }
  }
  source.send_line(requests.view());
}

// Returns false if the item has disappeared.
bool receive_value(TextConversation& source, Item& item) {
  const std::string line = receive_answer(source);
  text::Words words(line);
  const std::string_view code = words.take();
  if (code == "VALUE") {
    words.take();
    item.flags = take_number<uint32_t>(words);
    item.value = source.receive_data(take_number<size_t>(words));
    receive_answer(source);
  } else if (code == "VA") {
    item.value = source.receive_data(take_number<size_t>(words));
    text::Words flags(line.find(" f") != std::string::npos
                          ? std::string_view(line).substr(line.find(" f") + 2)
                          : "");
    item.flags = take_number<uint32_t>(flags);
  } else if (code != "END" && code != "EN") {
    client::reject_reply(line);
  }
  return code == "VALUE" || code == "VA";
}

}  // namespace

void read_memcached_items(const client::Target& source, const std::function<void(Item&)>& on_item) {
  constexpr size_t gets_in_flight_max = 100;
  TextConversation conversation(source);
  Spool keys = list_keys(conversation);
  std::vector<Item> asked;
  const auto fetch_asked = [&] {
    ask_for_values(conversation, asked);
    for (Item& item : asked) {
      if (Item whole = std::move(item); receive_value(conversation, whole)) {
        on_item(whole);
      }
    }
    asked.clear();
  };
  keys.for_each([&](Item& item) {
    asked.push_back(std::move(item));
    if (asked.size() == gets_in_flight_max) {
      fetch_asked();
    }
  });
  if (!asked.empty()) {
    fetch_asked();
  }
}

}  // namespace saekin::cli
