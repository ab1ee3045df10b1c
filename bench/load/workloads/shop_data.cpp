#include "bench/load/workloads/shop_data.h"

#include <fmt/format.h>

namespace saekin::load {
namespace {

constexpr uint64_t first_customer_id = 1001;
constexpr uint64_t opening_time = 1'798'243'200;
// This prime is above any number of customers, so its multiples reach each customer once.
constexpr uint64_t scattering_prime = 2'654'435'761;

}  // namespace

std::string Shop::Order::key() const {
  return fmt::format("order::{}", id);
}

std::string Shop::Order::record() const {
  return fmt::format(
      R"({{"customer":{},"amount":{},"placed":{},"status":"paid","product":{},"count":{}}})",
      customer_key(customer), amount, opening_time + id, product, count);
}

std::string Shop::customer_key(uint64_t customer) {
  return std::to_string(first_customer_id + customer);
}

std::string Shop::profile(uint64_t customer) {
  constexpr uint64_t city_count = 1000;
  return fmt::format(R"({{"name":"고객{0}","email":"customer{0}@example.com",)"
                     R"("phones":[{{"number":"010-{0:08}"}}],"city":"도시{1}"}})",
                     first_customer_id + customer, customer % city_count);
}

std::string Shop::cart_key(uint64_t customer) {
  return "cart::" + customer_key(customer);
}

std::string Shop::list_key(uint64_t customer) {
  return customer_key(customer) + "::주문";
}

std::string Shop::total_key(uint64_t customer) {
  return customer_key(customer) + "::주문::값";
}

std::string Shop::stock_key(uint64_t product) {
  return fmt::format("stock::{}", product);
}

Shop::Order Shop::order(uint64_t id) const {
  const uint64_t product = id * scattering_prime / products % products;
  const uint64_t count = 1 + id % 3;
  const uint64_t price = 1000 + 50 * product;
  return {id, customer_of(id), product, count, count * price};
}

std::vector<Shop::Order> Shop::orders_of(uint64_t customer) const {
  std::vector<Order> found{order(1 + customer)};
  for (uint64_t index = 0; customer < regular_customers() && index < orders_per_page; ++index) {
    found.push_back(order(1 + customers_ + index * regular_customers() + customer));
  }
  return found;
}

uint64_t Shop::total_of(uint64_t customer) const {
  uint64_t total = 0;
  for (const Order& each : orders_of(customer)) {
    total += each.amount;
  }
  return total;
}

uint64_t Shop::customer_of(uint64_t order_id) const {
  const uint64_t number = order_id - 1;
  if (number >= orders()) {
    return (number - orders()) * scattering_prime % customers_;
  }
  return number < customers_ ? number : number % regular_customers();
}

}  // namespace saekin::load
