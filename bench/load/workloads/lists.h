// Workloads on one long list that the server's rules keep: Settings::keys records in one city.

#pragma once

#include <memory>

#include "bench/load/settings.h"
#include "bench/load/workloads/workload.h"

namespace saekin::load {

std::unique_ptr<Workload> make_list_fill(const Settings& settings);

// Takes a member's city away, and gives it back.
std::unique_ptr<Workload> make_churn(const Settings& settings);

// Gets the page after the last one seen, and the first after the end.
std::unique_ptr<Workload> make_paging(const Settings& settings);

}  // namespace saekin::load
