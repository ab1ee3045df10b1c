// Workloads on user accounts, kept by the client with a counter and lookup documents:
//
//   seq::user                     1001
//   user::1001                    {"email":"user1001@example.com","address":{"city":"도시1"},...}
//   email::user1001@example.com   1001
//   city::도시1                    1001,2001,
//
// By rules, the client writes the first two and the server keeps the rest.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "bench/load/settings.h"
#include "bench/load/workloads/workload.h"

namespace saekin::load {

// Increments the counter, adds the profile, adds the lookup and appends to the city's list. It goes
// on until the server has `users` of them, or without end.
std::unique_ptr<Workload> make_sign_up(const Settings& settings, std::optional<uint64_t> users);

// Gets the lookup of one of the first Settings::keys users, then the profile that it names. By
// rules, it gets the profile at once.
std::unique_ptr<Workload> make_login(const Settings& settings);

}  // namespace saekin::load
