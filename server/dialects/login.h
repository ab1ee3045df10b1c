#pragma once

#include <cstddef>
#include <optional>

#include "protocol/sasl_plain.h"
#include "server/dialects/context.h"

namespace saekin::server {

// The most that a client may send as a value before it has logged in.
inline constexpr size_t login_bytes_max = 4096;

// Judges and counts one attempt. `login` is nothing if the attempt could not be read.
bool check_login(const std::optional<protocol::Login>& login, Context& context);
// For one that was judged elsewhere.
void count_login(bool accepted, Context& context);

}  // namespace saekin::server
