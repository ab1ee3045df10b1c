// The data of a shop, under the rules of docs/examples/shop.toml:
//
//   1001            {"name":"고객1001","email":"customer1001@example.com",...}
//   cart::1001      {"product":17,"count":2}
//   stock::17       1000000000
//   order::1        {"customer":1001,"amount":9000,"placed":1798243201,"status":"paid",...}
//   1001::주문       1,200001,
//   1001::주문::값    84000
//
// With --by-rules, the server maintains the last two keys. Everything is computed from numbers, so
// a workload can check any reply without storing the data.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace saekin::load {

class Shop {
 public:
  static constexpr uint64_t products = 1000;
  static constexpr uint64_t orders_per_customer = 5;
  // Every customer has one order, and the first fifth of them have this many more.
  static constexpr uint64_t orders_per_page = 20;

  struct Order {
    uint64_t id;
    uint64_t customer;
    uint64_t product;
    uint64_t count;
    uint64_t amount;

    std::string key() const;
    std::string record() const;
  };

  // Customers are numbered from 0. Their number must be a multiple of orders_per_customer.
  explicit Shop(uint64_t customers) : customers_(customers) {}

  uint64_t customers() const { return customers_; }
  uint64_t regular_customers() const { return customers_ / orders_per_customer; }
  uint64_t orders() const { return customers_ * orders_per_customer; }

  static std::string customer_key(uint64_t customer);
  static std::string profile(uint64_t customer);
  static std::string cart_key(uint64_t customer);
  static std::string list_key(uint64_t customer);
  static std::string total_key(uint64_t customer);
  static std::string stock_key(uint64_t product);

  // The ids up to orders() are stored before a run. The later ones are checkouts, which take each
  // customer once, in a scattered order.
  Order order(uint64_t id) const;
  // These two leave out the checkouts. The newest order comes last.
  std::vector<Order> orders_of(uint64_t customer) const;
  uint64_t total_of(uint64_t customer) const;

 private:
  uint64_t customer_of(uint64_t order_id) const;

  const uint64_t customers_;
};

}  // namespace saekin::load
