#include "server/dialects/value_gap.h"

#include <algorithm>

namespace saekin::server {

void ValueGap::send(protocol::Buffer& output, Sender send_parts) {
  loan_.end([&](std::span<const std::string_view> value) {
    parts_.assign({output.view().substr(0, start_)});
    parts_.insert(parts_.end(), value.begin(), value.end());
    parts_.push_back(output.view().substr(end_));
    const size_t sent_bytes = send_parts(parts_);

    size_t offset = start_;
    for (const std::string_view part : value) {
      if (offset + part.size() > sent_bytes) {
        std::copy_n(part.data(), part.size(), output.data() + offset);
      }
      offset += part.size();
    }
    output.consume(sent_bytes);
  });
}

void ValueGap::fill(protocol::Buffer& output) {
  send(output, [](std::span<const std::string_view> /*parts*/) { return size_t{0}; });
}

[[gnu::noinline]] bool ValueGap::try_to_open(const storage::LockedItem& item, size_t offset,
                                             Executor& executor) {
  if (!is_allowed_ || is_open() || !item.is_stored() || item->value_bytes() < value_bytes_min) {
    return false;
  }
  executor.lend(item, loan_);
  start_ = offset;
  end_ = offset + item->value_bytes();
  return true;
}

}  // namespace saekin::server
