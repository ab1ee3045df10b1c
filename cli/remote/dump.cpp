#include "cli/remote/dump.h"

#include "cli/remote/text_replies.h"

namespace saekin::cli {
namespace {

std::string dump_command(const DumpRequest& request) {
  std::string command = request.wants_values ? "dump values " : "dump keys ";
  if (!request.collection) {
    command += '*';
  } else {
    command += request.collection->empty() ? std::string(default_collection_name)
                                           : percent_encoded(*request.collection);
  }
  return request.prefix.empty() ? command : command + ' ' + percent_encoded(request.prefix);
}

DumpedItem read_dumped_item(protocol::text::Words words, bool has_value,
                            TextConversation& conversation) {
  DumpedItem dumped;
  if (const std::string_view collection = words.take(); collection != default_collection_name) {
    dumped.item.collection = percent_decoded(collection);
  }
  dumped.item.key = percent_decoded(words.take());
  dumped.kind = words.take();
  dumped.item.flags = take_number<uint32_t>(words);
  dumped.item.expiry = take_number<uint32_t>(words);
  const auto value_bytes = take_number<size_t>(words);
  dumped.has_xattrs = take_number<int>(words) != 0;
  if (has_value) {
    dumped.item.value = conversation.receive_data(value_bytes);
  }
  return dumped;
}

}  // namespace

bool dump(const client::Target& target, const DumpRequest& request,
          const std::function<void(const NamedCollection&)>& on_collection,
          const std::function<void(const DumpedItem&)>& on_item) {
  TextConversation conversation(target);
  conversation.send_line(dump_command(request));
  for (;;) {
    const std::string line = receive_answer(conversation);
    protocol::text::Words words(line);
    const std::string_view code = words.take();
    if (code == "ITEM") {
      on_item(read_dumped_item(words, request.wants_values, conversation));
    } else if (code == "COLLECTION") {
      on_collection({percent_decoded(words.take()), take_number<int32_t>(words)});
    } else if (code == "END") {
      return words.take() == "consistent";
    } else {
      client::reject_reply(line);
    }
  }
}

}  // namespace saekin::cli
