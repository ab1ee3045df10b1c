#include "bench/load/workloads/items.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include <fmt/format.h>
#include <zlib.h>

namespace saekin::load {
namespace {

// A key made of one letter for the kind of item, then the item's number with leading zeros.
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

// The keys and values that the fill and mix workloads share.
class Items {
 public:
  explicit Items(const Settings& settings)
      : settings_(settings), values_(settings.value_bytes_max) {
    if (settings.json_values) {
      json_values_.emplace(settings.value_bytes_min);
    }
  }

  KeyText key(uint64_t number) const { return {'k', number, settings_.key_bytes}; }
  KeyText counter_key(uint64_t number) const { return {'n', number, settings_.key_bytes}; }
  std::string_view value(uint64_t number) const {
    if (json_values_) {
      return json_values_->of(number);
    }
    return values_.of(
        number, Values::size_of(number, settings_.value_bytes_min, settings_.value_bytes_max));
  }
  std::string_view value_to_set(uint64_t number, Random& random) const {
    if (!settings_.resizes_values) {
      return value(number);
    }
    std::uniform_int_distribution size(settings_.value_bytes_min, settings_.value_bytes_max);
    return values_.of(number, size(random));
  }
  // With --resize, a value of any size in the range is right.
  std::string_view expected_value(uint64_t number, size_t received_bytes) const {
    if (!settings_.resizes_values) {
      return value(number);
    }
    return values_.of(
        number, std::clamp(received_bytes, settings_.value_bytes_min, settings_.value_bytes_max));
  }

 private:
  const Settings settings_;
  const Values values_;
  std::optional<JsonValues> json_values_;
};

class Fill final : public Workload {
 public:
  explicit Fill(const Settings& settings) : items_(settings), count_(settings.keys) {}

  Next start(Operation& /*operation*/, const Context& context) override {
    const uint64_t number = next_.fetch_add(1, std::memory_order_relaxed);
    if (number >= count_) {
      return Next::done;
    }
    context.sender.set(items_.key(number).view(), items_.value(number));
    return Next::request_sent;
  }

  Next resume(Operation& /*operation*/, const Frame& reply, const Context& context) override {
    context.check_written(reply);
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

  Next start(Operation& operation, const Context& context) override {
    const uint64_t number = popularity_.draw(context.random);
    const uint64_t percent = context.random() % 100;
    if (percent < settings_.get_percent) {
      context.sender.get(items_.key(number).view());
    } else if (percent < settings_.get_percent + settings_.incr_percent) {
      context.sender.increment(items_.counter_key(number).view(), 0);
    } else {
      context.sender.set(items_.key(number).view(), items_.value_to_set(number, context.random));
    }
    operation.subject = number;
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    if (reply.opcode == Opcode::set) {
      context.check_written(reply);
    } else if (reply.opcode == Opcode::increment) {
      context.check_counted(reply);
    } else if (context.check_found(reply) && settings_.check_values) {
      context.check_value(reply, items_.expected_value(operation.subject, reply.value.size()));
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

  Next start(Operation& operation, const Context& context) override {
    const size_t position = next_.fetch_add(1, std::memory_order_relaxed);
    if (position >= trace_.size()) {
      return Next::done;
    }
    operation.subject = trace_[position];
    context.sender.get(std::to_string(operation.subject));
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    if (reply.opcode == Opcode::set) {
      context.check_written(reply);
      return Next::done;
    }
    const std::string key = std::to_string(operation.subject);
    const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(key.data()), key.size());
    const std::string_view value = values_.of(operation.subject, smallest << (checksum % sizes));
    if (context.check_found(reply)) {
      context.check_value(reply, value);
      return Next::done;
    }
    context.sender.set(key, value);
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
