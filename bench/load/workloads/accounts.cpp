#include "bench/load/workloads/accounts.h"

#include <array>
#include <atomic>
#include <string>

#include <fmt/format.h>

#include "protocol/big_endian.h"

namespace saekin::load {
namespace {

constexpr uint64_t first_id = 1001;
constexpr uint64_t cities = 1000;
constexpr size_t profile_bytes = 200;

std::string email_of(uint64_t id) {
  return fmt::format("user{}@example.com", id);
}

std::string city_of(uint64_t id) {
  return fmt::format("도시{}", id % cities);
}

std::string profile_of(uint64_t id, bool has_moved = false) {
  constexpr std::string_view end = R"("})";
  std::string profile = fmt::format(R"({{"email":"{}","address":{{"city":"{}"}},"about":")",
                                    email_of(id), city_of(has_moved ? id + 1 : id));
  profile.resize(profile_bytes - end.size(), '.');
  return profile += end;
}

class SignUp final : public Workload {
 public:
  SignUp(bool by_rules, std::optional<uint64_t> users) : by_rules_(by_rules), users_(users) {}

  Next start(Operation& operation, const Context& context) override {
    if (has_enough_users_.load(std::memory_order_relaxed)) {
      return Next::done;
    }
    return send(take_id, operation, context);
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    switch (static_cast<Step>(operation.step)) {
      case take_id:
        return on_id(operation, reply, context);
      case add_profile:
        return context.check_written(reply) && !by_rules_ ? send(add_lookup, operation, context)
                                                          : Next::done;
      case add_lookup:
        return context.check_written(reply) ? send(join_city, operation, context) : Next::done;
      case join_city:
        if (reply.status == Status::not_stored) {
          return send(create_city, operation, context);
        }
        break;
      case create_city:
        if (reply.status == Status::exists) {
          return send(join_city_again, operation, context);
        }
        break;
      case join_city_again:
        if (reply.status == Status::not_stored) {
          ++context.tally.refused;  // The list has reached the item size limit.
          return Next::done;
        }
        break;
    }
    context.check_written(reply);
    return Next::done;
  }

 private:
  enum Step : uint8_t { take_id, add_profile, add_lookup, join_city, create_city, join_city_again };

  Next on_id(Operation& operation, const Frame& reply, const Context& context) {
    const bool counted = context.check_counted(reply);
    if (counted) {
      operation.subject = protocol::load_big_endian<uint64_t>(reply.value.data());
    }
    // Attempts are counted too, because a counter that fails or is evicted might never reach the
    // last id.
    if (users_ && (operation.subject + 1 >= first_id + *users_ || ++attempts_ >= *users_)) {
      has_enough_users_.store(true, std::memory_order_relaxed);
    }
    return counted ? send(add_profile, operation, context) : Next::done;
  }

  static Next send(Step step, Operation& operation, const Context& context) {
    const uint64_t id = operation.subject;
    switch (step) {
      case take_id:
        context.sender.increment("seq::user", first_id);
        break;
      case add_profile:
        context.sender.add(fmt::format("user::{}", id), profile_of(id));
        break;
      case add_lookup:
        context.sender.add("email::" + email_of(id), std::to_string(id));
        break;
      case join_city:
      case join_city_again:
        context.sender.append("city::" + city_of(id), fmt::format("{},", id));
        break;
      case create_city:
        context.sender.add("city::" + city_of(id), fmt::format("{},", id));
        break;
    }
    operation.step = step;
    return Next::request_sent;
  }

  const bool by_rules_;
  const std::optional<uint64_t> users_;
  std::atomic<uint64_t> attempts_{0};
  std::atomic<bool> has_enough_users_{false};
};

class Records final : public Workload {
 public:
  explicit Records(const Settings& settings)
      : users_(settings.keys),
        stride_(strides[settings.seed % strides.size()]),
        have_moved_(settings.users_have_moved) {}

  Next start(Operation& /*operation*/, const Context& context) override {
    const uint64_t number = next_.fetch_add(1, std::memory_order_relaxed);
    if (number >= users_) {
      return Next::done;
    }
    const uint64_t id = first_id + number * stride_ % users_;
    context.sender.set(fmt::format("user::{}", id), profile_of(id, have_moved_));
    return Next::request_sent;
  }

  Next resume(Operation& /*operation*/, const Frame& reply, const Context& context) override {
    context.check_written(reply);
    return Next::done;
  }

 private:
  // These are primes above any number of users, so steps of either size reach each user once.
  static constexpr std::array<uint64_t, 2> strides{2'654'435'761, 3'266'489'917};

  const uint64_t users_;
  const uint64_t stride_;
  const bool have_moved_;
  std::atomic<uint64_t> next_{0};
};

class Login final : public Workload {
 public:
  explicit Login(const Settings& settings) : by_rules_(settings.by_rules), popularity_(settings) {}

  Next start(Operation& operation, const Context& context) override {
    operation = {.subject = first_id + popularity_.draw(context.random),
                 .step = by_rules_ ? get_profile : get_lookup};
    context.sender.get((by_rules_ ? "user-by-email::" : "email::") + email_of(operation.subject));
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    if (!context.check_found(reply)) {
      return Next::done;
    }
    if (operation.step == get_profile) {
      context.check_value(reply, profile_of(operation.subject));
      return Next::done;
    }
    const std::string id = std::to_string(operation.subject);
    context.check_value(reply, id);
    operation.step = get_profile;
    context.sender.get("user::" + id);
    return Next::request_sent;
  }

 private:
  enum Step : uint8_t { get_lookup, get_profile };

  const bool by_rules_;
  const Popularity popularity_;
};

}  // namespace

std::unique_ptr<Workload> make_sign_up(const Settings& settings, std::optional<uint64_t> users) {
  return std::make_unique<SignUp>(settings.by_rules, users);
}

std::unique_ptr<Workload> make_records(const Settings& settings) {
  return std::make_unique<Records>(settings);
}

std::unique_ptr<Workload> make_login(const Settings& settings) {
  return std::make_unique<Login>(settings);
}

}  // namespace saekin::load
