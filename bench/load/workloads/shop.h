// Workloads on the shop that shop_data.h describes. It has Settings::keys customers.

#pragma once

#include <memory>

#include "bench/load/settings.h"
#include "bench/load/workloads/workload.h"

namespace saekin::load {

// These two store the shop. An order refers to its customer, so the customers must come first.
std::unique_ptr<Workload> make_customer_fill(const Settings& settings);
std::unique_ptr<Workload> make_order_fill(const Settings& settings);

// Each operation takes from the stock, adds an order, deletes the cart and learns the customer's
// total. By rules, that is one batch and a get of its result. By hand, it is five requests, which
// also change the list and the total. The workload ends when every customer has checked out.
std::unique_ptr<Workload> make_checkouts(const Settings& settings);

// Each operation gets the records of a customer's newest 20 orders. By hand, it is one multiget, as
// if the client already knew the ids.
std::unique_ptr<Workload> make_order_pages(const Settings& settings);

// Each operation gets a customer's total.
std::unique_ptr<Workload> make_total_reads(const Settings& settings);

}  // namespace saekin::load
