#include "cli/remote/spool.h"

#include <stdexcept>

namespace saekin::cli {
namespace {

// This precedes an item's collection, key and value. It has no padding.
struct SpoolHeader {
  uint64_t line;
  uint64_t value_bytes;
  uint32_t flags;
  uint32_t expiry;
  uint32_t key_bytes;
  uint16_t collection_bytes;
  uint16_t is_kept;
};

void read_exactly(File& file, char* data, size_t bytes) {
  if (file.read(data, bytes) != bytes) {
    throw std::runtime_error(file.name() + " has been cut short");
  }
}

std::string read_string(File& file, size_t bytes) {
  std::string text(bytes, '\0');
  read_exactly(file, text.data(), bytes);
  return text;
}

}  // namespace

void Spool::add(const Item& item) {
  if (!file_) {
    file_ = File::create_temporary();
  }
  const SpoolHeader header{.line = item.line,
                           .value_bytes = item.value.size(),
                           .flags = item.flags,
                           .expiry = item.expiry,
                           .key_bytes = static_cast<uint32_t>(item.key.size()),
                           .collection_bytes = static_cast<uint16_t>(item.collection.size()),
                           .is_kept = static_cast<uint16_t>(item.is_kept)};
  file_->write({reinterpret_cast<const char*>(&header), sizeof header});
  file_->write(item.collection);
  file_->write(item.key);
  file_->write(item.value);
  ++size_;
}

void Spool::for_each(const std::function<void(Item&)>& visit) {
  if (file_) {
    file_->rewind();
  }
  for (uint64_t count = 0; count < size_; ++count) {
    SpoolHeader header{};
    read_exactly(*file_, reinterpret_cast<char*>(&header), sizeof header);
    Item item{.collection = read_string(*file_, header.collection_bytes),
              .key = read_string(*file_, header.key_bytes),
              .value = read_string(*file_, header.value_bytes),
              .flags = header.flags,
              .expiry = header.expiry,
              .is_kept = header.is_kept != 0,
              .line = header.line};
    visit(item);
  }
}

}  // namespace saekin::cli
