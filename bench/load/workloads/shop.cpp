#include "bench/load/workloads/shop.h"

#include <unistd.h>

#include <atomic>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "bench/load/workloads/shop_data.h"
#include "protocol/big_endian.h"

namespace saekin::load {
namespace {

class ShopWorkload : public Workload {
 public:
  explicit ShopWorkload(const Settings& settings)
      : shop_(settings.keys), by_rules_(settings.by_rules) {}

 protected:
  const Shop& shop() const { return shop_; }
  bool by_rules() const { return by_rules_; }

 private:
  const Shop shop_;
  const bool by_rules_;
};

class CustomerFill final : public ShopWorkload {
 public:
  using ShopWorkload::ShopWorkload;

  // The first operations store the stock.
  Next start(Operation& operation, const Context& context) override {
    const uint64_t number = next_++;
    if (number >= Shop::products + shop().customers()) {
      return Next::done;
    }
    if (number < Shop::products) {
      operation.step = last_step();
      context.sender.set(Shop::stock_key(number), "1000000000");
    } else {
      operation = {.subject = number - Shop::products, .step = store_profile};
      context.sender.set(Shop::customer_key(operation.subject), Shop::profile(operation.subject));
    }
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    if (!context.check_written(reply) || operation.step == last_step()) {
      return Next::done;
    }
    const uint64_t customer = operation.subject;
    if (++operation.step == store_cart) {
      context.sender.set(Shop::cart_key(customer), R"({"product":17,"count":2})");
    } else if (operation.step == store_list) {
      context.sender.set(Shop::list_key(customer), list_of(customer));
    } else {
      context.sender.set(Shop::total_key(customer), std::to_string(shop().total_of(customer)));
    }
    return Next::request_sent;
  }

 private:
  enum Step : uint8_t { store_profile, store_cart, store_list, store_total };

  Step last_step() const { return by_rules() ? store_cart : store_total; }

  std::string list_of(uint64_t customer) const {
    std::string list;
    for (const Shop::Order& order : shop().orders_of(customer)) {
      list += fmt::format("{},", order.id);
    }
    return list;
  }

  std::atomic<uint64_t> next_{0};
};

class OrderFill final : public ShopWorkload {
 public:
  using ShopWorkload::ShopWorkload;

  Next start(Operation& /*operation*/, const Context& context) override {
    const uint64_t id = ++last_id_;
    if (id > shop().orders()) {
      return Next::done;
    }
    const Shop::Order order = shop().order(id);
    context.sender.set(order.key(), order.record());
    return Next::request_sent;
  }

  Next resume(Operation& /*operation*/, const Frame& reply, const Context& context) override {
    context.check_written(reply);
    return Next::done;
  }

 private:
  std::atomic<uint64_t> last_id_{0};
};

class Checkouts final : public ShopWorkload {
 public:
  explicit Checkouts(const Settings& settings) : ShopWorkload(settings), next_(settings.skipped) {}

  Next start(Operation& operation, const Context& context) override {
    const uint64_t number = next_++;
    if (number >= shop().customers()) {
      return Next::done;
    }
    operation = {.subject = shop().orders() + 1 + number,
                 .step = by_rules() ? run_batch : take_stock};
    return send(operation, context.sender);
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    const Shop::Order order = shop().order(operation.subject);
    if (operation.step == get_result) {
      const std::string end = fmt::format(R"("value":{}}}]}})", total_after(order));
      if (!context.check_found(reply) || !reply.value.ends_with(end)) {
        context.tally.note_wrong("a batch's result does not end with the customer's total");
      }
      return Next::done;
    }
    if (operation.step == raise_total) {
      if (context.check_counted(reply) &&
          protocol::load_big_endian<uint64_t>(reply.value.data()) != total_after(order)) {
        context.tally.note_wrong("a total is not the sum of the customer's orders");
      }
      return Next::done;
    }
    ++operation.step;
    return context.check_written(reply) ? send(operation, context.sender) : Next::done;
  }

 private:
  enum Step : uint8_t {
    run_batch,
    get_result,
    // These are the steps by hand.
    take_stock,
    add_order,
    join_list,
    delete_cart,
    raise_total
  };

  uint64_t total_after(const Shop::Order& order) const {
    return shop().total_of(order.customer) + order.amount;
  }

  static std::string batch_for(const Shop::Order& order) {
    return fmt::format(R"({{"steps":[{{"decr":"{}","by":{}}},{{"add":"{}","value":{}}},)"
                       R"({{"delete":"{}"}},{{"get":"{}"}}]}})",
                       Shop::stock_key(order.product), order.count, order.key(), order.record(),
                       Shop::cart_key(order.customer), Shop::total_key(order.customer));
  }

  Next send(const Operation& operation, Sender& sender) const {
    const Shop::Order order = shop().order(operation.subject);
    switch (static_cast<Step>(operation.step)) {
      case run_batch:
        sender.set(fmt::format("batch::{}-{}", run_, order.id), batch_for(order));
        break;
      case get_result:
        sender.get(fmt::format("batch::{}-{}", run_, order.id));
        break;
      case take_stock:
        sender.count(Opcode::decrement, Shop::stock_key(order.product), order.count, 0);
        break;
      case add_order:
        sender.add(order.key(), order.record());
        break;
      case join_list:
        sender.append(Shop::list_key(order.customer), fmt::format("{},", order.id));
        break;
      case delete_cart:
        sender.remove(Shop::cart_key(order.customer));
        break;
      case raise_total:
        sender.count(Opcode::increment, Shop::total_key(order.customer), order.amount, 0);
        break;
    }
    return Next::request_sent;
  }

  // Without this in its tokens, a repeated run would succeed and measure only retries.
  const int run_ = getpid();
  std::atomic<uint64_t> next_;
};

class OrderPages final : public ShopWorkload {
 public:
  using ShopWorkload::ShopWorkload;

  Next start(Operation& operation, const Context& context) override {
    operation.subject = context.random() % shop().regular_customers();
    if (by_rules()) {
      context.sender.get(Shop::list_key(operation.subject) + "?desc&limit=20&records");
      return Next::request_sent;
    }
    std::vector<std::string> keys;
    for (const Shop::Order& order : newest_orders_of(operation.subject)) {
      keys.push_back(order.key());
    }
    context.sender.get_many(keys);
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    context.check_found(reply);
    size_t position = 0;
    for (const Shop::Order& order : newest_orders_of(operation.subject)) {
      position = reply.value.find(order.record(), position);
    }
    if (position == std::string_view::npos) {
      context.tally.note_wrong("a page does not hold the customer's newest orders");
    }
    return Next::done;
  }

 private:
  std::vector<Shop::Order> newest_orders_of(uint64_t customer) const {
    const std::vector<Shop::Order> orders = shop().orders_of(customer);
    return {orders.rbegin(), orders.rbegin() + Shop::orders_per_page};
  }
};

class TotalReads final : public ShopWorkload {
 public:
  using ShopWorkload::ShopWorkload;

  Next start(Operation& operation, const Context& context) override {
    operation.subject = context.random() % shop().customers();
    context.sender.get(Shop::total_key(operation.subject));
    return Next::request_sent;
  }

  Next resume(Operation& operation, const Frame& reply, const Context& context) override {
    if (context.check_found(reply)) {
      context.check_value(reply, std::to_string(shop().total_of(operation.subject)));
    }
    return Next::done;
  }
};

}  // namespace

std::unique_ptr<Workload> make_customer_fill(const Settings& settings) {
  return std::make_unique<CustomerFill>(settings);
}

std::unique_ptr<Workload> make_order_fill(const Settings& settings) {
  return std::make_unique<OrderFill>(settings);
}

std::unique_ptr<Workload> make_checkouts(const Settings& settings) {
  return std::make_unique<Checkouts>(settings);
}

std::unique_ptr<Workload> make_order_pages(const Settings& settings) {
  return std::make_unique<OrderPages>(settings);
}

std::unique_ptr<Workload> make_total_reads(const Settings& settings) {
  return std::make_unique<TotalReads>(settings);
}

}  // namespace saekin::load
