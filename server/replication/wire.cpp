#include "server/replication/wire.h"

#include <concepts>
#include <utility>

#include "protocol/big_endian.h"

namespace saekin::server::replication {
namespace {

using Length = uint32_t;
constexpr uint8_t layout_version = 1;

class Writer {
 public:
  // Without an output, it only counts the bytes.
  explicit Writer(protocol::Buffer* output) : output_(output) {}

  size_t bytes() const { return bytes_; }

  void write_message(const Message& message) {
    write(layout_version);
    write(static_cast<uint8_t>(message.index()));
    const auto write_all = [this](const auto&... fields) { (write(fields), ...); };
    std::visit([&](const auto& each) { std::apply(write_all, each.fields(each)); }, message);
  }

  void write(std::unsigned_integral auto number) { append(protocol::BigEndian(number).view()); }
  void write(bool flag) { write(static_cast<uint8_t>(flag)); }
  void write(Time time) { write(static_cast<uint64_t>(time.count())); }
  void write(std::string_view text) {
    write(static_cast<Length>(text.size()));
    append(text);
  }
  void write(const std::vector<TermStart>& terms) {
    write(static_cast<Length>(terms.size()));
    for (const TermStart& start : terms) {
      write(start.term);
      write(start.cluster_id);
      write(start.position);
    }
  }

 private:
  void append(std::string_view bytes) {
    bytes_ += bytes.size();
    if (output_ != nullptr) {
      std::copy_n(bytes.data(), bytes.size(), output_->extend(bytes.size()));
    }
  }

  protocol::Buffer* const output_;
  size_t bytes_ = 0;
};

// After a field that is missing or out of range, the reader stays invalid and reads zeros.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool has_read_all() const { return is_valid_ && rest_.empty(); }

  void read_message(Message& message) {
    uint8_t version = 0;
    uint8_t type = 0;
    read(version);
    read(type);
    is_valid_ = is_valid_ && version == layout_version && type < std::variant_size_v<Message>;
    choose_type(message, type, std::make_index_sequence<std::variant_size_v<Message>>());
    const auto read_all = [this](auto&... fields) { (read(fields), ...); };
    std::visit([&](auto& each) { std::apply(read_all, each.fields(each)); }, message);
  }

 private:
  template <size_t... Types>
  static void choose_type(Message& message, size_t type, std::index_sequence<Types...> /*all*/) {
    ((type == Types ? void(message.emplace<Types>()) : void()), ...);
  }

  template <std::unsigned_integral Number>
  void read(Number& number) {
    const std::string_view bytes = take(sizeof number);
    number = is_valid_ ? protocol::load_big_endian<Number>(bytes.data()) : 0;
  }
  void read(bool& flag) {
    uint8_t byte = 0;
    read(byte);
    is_valid_ = is_valid_ && byte <= 1;
    flag = byte != 0;
  }
  // The limit keeps sums of times from overflowing.
  void read(Time& time) {
    uint64_t count = 0;
    read(count);
    is_valid_ = is_valid_ && count < uint64_t{1} << 62U;
    time = Time(is_valid_ ? count : 0);
  }
  void read(std::string_view& text) {
    Length length = 0;
    read(length);
    text = take(length);
  }
  // Names and refusals reach the log, so they may hold no control character.
  void read(std::string& text) {
    std::string_view view;
    read(view);
    is_valid_ = is_valid_ && std::ranges::all_of(view, [](char c) { return c >= ' ' && c <= '~'; });
    text = view;
  }
  void read(std::vector<TermStart>& terms) {
    Length count = 0;
    for (read(count); count != 0 && is_valid_; --count) {
      TermStart& start = terms.emplace_back();
      read(start.term);
      read(start.cluster_id);
      read(start.position);
    }
  }

  std::string_view take(size_t bytes) {
    is_valid_ = is_valid_ && bytes <= rest_.size();
    const std::string_view taken = rest_.substr(0, is_valid_ ? bytes : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

}  // namespace

void encode(const Message& message, protocol::Buffer& output) {
  Writer counter(nullptr);
  counter.write_message(message);
  output.prepare(sizeof(Length) + counter.bytes());
  Writer writer(&output);
  writer.write(static_cast<Length>(counter.bytes()));
  writer.write_message(message);
}

Decoded decode(std::string_view input, size_t bytes_max) {
  using enum Decoded::Verdict;
  if (input.size() < sizeof(Length)) {
    return {incomplete};
  }
  const size_t length = protocol::load_big_endian<Length>(input.data());
  if (length > bytes_max) {
    return {malformed};
  }
  Decoded decoded{complete, sizeof(Length) + length};
  if (input.size() < decoded.bytes) {
    return {incomplete};
  }
  Reader reader(input.substr(sizeof(Length), length));
  reader.read_message(decoded.message);
  decoded.verdict = reader.has_read_all() ? complete : malformed;
  return decoded;
}

}  // namespace saekin::server::replication
