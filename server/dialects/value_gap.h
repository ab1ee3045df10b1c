#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "protocol/buffer.h"
#include "server/execute/executor.h"
#include "storage/table/value_loan.h"

namespace saekin::server {

// Lets a long value go from the store to a socket without a copy. The reply leaves a gap in the
// turn's output, and the value is borrowed until the turn ends. What the socket does not accept is
// then copied into the gap, so a slow client holds only its own buffer. A turn has at most one gap.
class ValueGap {
 public:
  // Copying a shorter value is about as fast.
  static constexpr size_t value_bytes_min = size_t{64} * 1024;

  // It gets all of the output in parts, and returns how many bytes it has sent. It must not block.
  using Sender = absl::FunctionRef<size_t(std::span<const std::string_view> parts)>;

  // Until this is called, every value is copied.
  void allow(bool is_allowed) { is_allowed_ = is_allowed; }
  bool is_open() const { return loan_.is_active(); }

  // Copies the item's value to `space`, which is in `output`, or else leaves a gap there.
  void place_value(const storage::LockedItem& item, char* space, const protocol::Buffer& output,
                   Executor& executor) {
    if (!item->chained || !try_to_open(item, space - output.view().data(), executor)) {
      item->copy_value(space);
    }
  }

  // These two close an open gap. The first removes what was sent from the output.
  void send(protocol::Buffer& output, Sender send_parts);
  void fill(protocol::Buffer& output);
  // Call this if the output is discarded.
  void abandon() { loan_.cancel(); }

 private:
  bool try_to_open(const storage::LockedItem& item, size_t offset, Executor& executor);

  bool is_allowed_ = false;
  storage::ValueLoan loan_;
  size_t start_ = 0;  // These two are offsets in the output.
  size_t end_ = 0;
  std::vector<std::string_view> parts_;
};

}  // namespace saekin::server
