#include "bench/load/workloads/items.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include <fmt/format.h>
#include <zlib.h>

namespace saekin::load {
namespace {

// A letter for the kind of item, then its number with leading zeros.
class KeyText {
 public:
  KeyText(char letter, uint64_t number, size_t bytes) : bytes_(bytes) {
    const fmt::format_int digits(number);
    text_[0] = letter;
    char* const digits_start = std::fill_n(&text_[1], bytes - 1 - digits.size(), '0');
    std::copy_n(digits.data(), digits.size(), digits_start);
  }

  std::string_view view() const { return {text_.data(), bytes_}; }

 private:
  std::array<char, 250> text_;
  size_t bytes_;
};

// The items that fill and mix have in common.
class Items {
 public:
  explicit Items(const Settings& settings)
      : settings_(settings), values_(settings.value_bytes_max) {}

  KeyText key(uint64_t number) const { return {'k', number, settings_.key_bytes}; }
  KeyText counter_key(uint64_t number) const { return {'n', number, settings_.key_bytes}; }
  std::string_view value(uint64_t number) const {
    return values_.of(
        number, Values::size_of(number, settings_.value_bytes_min, settings_.value_bytes_max));
  }

 private:
  const Settings settings_;
  const Values values_;
};

class Fill final : public Workload {
 public:
  explicit Fill(const Settings& settings) : items_(settings), count_(settings.keys) {}

  Next start(Operation& /*operation*/, const Actor& actor) override {
    const uint64_t number = next_.fetch_add(1, std::memory_order_relaxed);
    if (number >= count_) {
      return Next::done;
    }
    actor.sender.set(items_.key(number).view(), items_.value(number));
    return Next::request_sent;
  }

  Next resume(Operation& /*operation*/, const Frame& reply, const Actor& actor) override {
    actor.check_written(reply);
    return Next::done;
  }

 private:
  const Items items_;
  const uint64_t count_;
  std::atomic<uint64_t> next_{0};
};

class Mix final : public Workload {
 public:
  explicit Mix(const Settings& settings)
      : settings_(settings), items_(settings), popularity_(settings) {}

  Next start(Operation& operation, const Actor& actor) override {
    const uint64_t number = popularity_.draw(actor.random);
    const uint64_t percent = actor.random() % 100;
    if (percent < settings_.get_percent) {
      actor.sender.get(items_.key(number).view());
    } else if (percent < settings_.get_percent + settings_.incr_percent) {
      actor.sender.increment(items_.counter_key(number).view(), 0);
    } else {
      actor.sender.set(items_.key(number).view(), items_.value(number));
    }
    operation.subject = number;
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Actor& actor) override {
    if (reply.opcode == Opcode::set) {
      actor.check_written(reply);
    } else if (reply.opcode == Opcode::increment) {
      actor.check_counted(reply);
    } else if (actor.check_found(reply) && settings_.check_values) {
      actor.check_value(reply, items_.value(operation.subject));
    }
    return Next::done;
  }

 private:
  const Settings settings_;
  const Items items_;
  const Popularity popularity_;
};

class Replay final : public Workload {
 public:
  explicit Replay(std::vector<uint32_t> trace) : trace_(std::move(trace)) {}

  Next start(Operation& operation, const Actor& actor) override {
    const size_t position = next_.fetch_add(1, std::memory_order_relaxed);
    if (position >= trace_.size()) {
      return Next::done;
    }
    operation.subject = trace_[position];
    actor.sender.get(std::to_string(operation.subject));
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Actor& actor) override {
    if (reply.opcode == Opcode::set) {
      actor.check_written(reply);
      return Next::done;
    }
    const std::string key = std::to_string(operation.subject);
    const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(key.data()), key.size());
    const std::string_view value = values_.of(operation.subject, smallest << (checksum % sizes));
    if (actor.check_found(reply)) {
      actor.check_value(reply, value);
      return Next::done;
    }
    actor.sender.set(key, value);
    return Next::request_sent;
  }

 private:
  static constexpr size_t smallest = 256;
  static constexpr size_t sizes = 6;

  const std::vector<uint32_t> trace_;
  const Values values_{smallest << (sizes - 1)};
  std::atomic<size_t> next_{0};
};

}  // namespace

std::unique_ptr<Workload> make_fill(const Settings& settings) {
  return std::make_unique<Fill>(settings);
}

std::unique_ptr<Workload> make_mix(const Settings& settings) {
  return std::make_unique<Mix>(settings);
}

std::unique_ptr<Workload> make_replay(std::vector<uint32_t> trace) {
  return std::make_unique<Replay>(std::move(trace));
}

}  // namespace saekin::load
