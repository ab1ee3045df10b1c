#pragma once

#include <cstddef>
#include <deque>
#include <functional>

#include "cli/remote/documents.h"
#include "cli/remote/item.h"

namespace saekin::cli {

// Writes items without waiting for each reply. The items' collections must be known to `documents`.
class Pipeline {
 public:
  static constexpr size_t items_in_flight_max = 4096;
  static constexpr size_t bytes_in_flight_max = size_t{4} * 1024 * 1024;

  using OnReply = std::function<void(const Item&, const Frame& reply)>;

  Pipeline(Documents& documents, Opcode opcode, OnReply on_reply);

  void write(Item item);
  // Waits for all the replies.
  void finish();

 private:
  struct InFlight {
    Item item;
    client::BinaryConversation* conversation;
  };

  void take_reply();

  Documents& documents_;
  const Opcode opcode_;
  const OnReply on_reply_;
  std::deque<InFlight> in_flight_;
  size_t bytes_in_flight_ = 0;
};

}  // namespace saekin::cli
