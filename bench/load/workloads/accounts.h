// Workloads on user accounts, which the client maintains with a counter and lookup documents:
//
//   seq::user                     1001
//   user::1001                    {"email":"user1001@example.com","address":{"city":"도시1"},...}
//   email::user1001@example.com   1001
//   city::도시1                    1001,2001,
//
// With --by-rules, the client writes only the first two keys and the server maintains the others.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "bench/load/settings.h"
#include "bench/load/workloads/workload.h"

namespace saekin::load {

// Each operation increments the counter, adds the profile, adds the lookup and appends to the
// city's list. The workload ends when the server has `users` users, or never if `users` is nullopt.
std::unique_ptr<Workload> make_sign_up(const Settings& settings, std::optional<uint64_t> users);

// Each operation sets the profile of one of the first Settings::keys users, and writes no lookup.
// The workload ends when it has set each once. Odd and even seeds give different orders.
std::unique_ptr<Workload> make_records(const Settings& settings);

// Each operation gets the lookup of one of the first Settings::keys users, then the profile that
// the lookup names. With --by-rules, one request gets the profile directly.
std::unique_ptr<Workload> make_login(const Settings& settings);

}  // namespace saekin::load
