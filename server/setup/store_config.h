#pragma once

#include "server/setup/options.h"
#include "storage/engine/config.h"

namespace saekin::server {

// Returns the configuration of a store that starts now, and that logs nothing.
storage::StoreConfig store_config_for(const Options& options);

}  // namespace saekin::server
