#include "cli/loading/pipeline.h"

#include <utility>

#include "protocol/big_endian.h"

namespace saekin::cli {

Pipeline::Pipeline(Documents& documents, Opcode opcode, OnReply on_reply)
    : documents_(documents), opcode_(opcode), on_reply_(std::move(on_reply)) {}

void Pipeline::write(Item item) {
  const std::string extras = protocol::pack_big_endian(item.flags, item.expiry);
  const Frame request{.opcode = opcode_, .extras = extras, .key = item.key, .value = item.value};
  client::BinaryConversation& conversation =
      documents_.queue(item.collection, request, item.is_kept);
  bytes_in_flight_ += item.value.size();
  in_flight_.push_back({std::move(item), &conversation});
  while (in_flight_.size() > items_in_flight_max || bytes_in_flight_ > bytes_in_flight_max) {
    take_reply();
  }
}

void Pipeline::finish() {
  while (!in_flight_.empty()) {
    take_reply();
  }
}

void Pipeline::take_reply() {
  const auto& [item, conversation] = in_flight_.front();
  on_reply_(item, conversation->receive());
  bytes_in_flight_ -= item.value.size();
  in_flight_.pop_front();
}

}  // namespace saekin::cli
