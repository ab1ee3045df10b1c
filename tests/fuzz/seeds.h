#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

#include "storage/json/operations.h"

namespace saekin {

// Tests give the fuzz targets their first inputs, if SAEKIN_TEST_SEEDS names a folder for them.
inline bool wants_seeds() {
  return std::getenv("SAEKIN_TEST_SEEDS") != nullptr;
}

inline void offer_seed(std::string_view target, std::string_view input) {
  if (wants_seeds()) {
    const auto folder = std::filesystem::path(std::getenv("SAEKIN_TEST_SEEDS")) / target;
    std::filesystem::create_directories(folder);
    const size_t slot = std::hash<std::string_view>()(input) % 500;  // which bounds their number
    std::ofstream(folder / std::to_string(slot), std::ios::binary) << input.substr(0, 4096);
  }
}

// An input of the `json` target: the kind, whether it makes parents, and three texts.
inline void offer_json_seed(const std::string& document, const storage::json::Mutation& mutation) {
  std::string input{static_cast<char>(mutation.kind), static_cast<char>(mutation.creates_parents)};
  offer_seed("json",
             input.append(mutation.path) + '\0' + std::string(mutation.value) + '\0' + document);
}

}  // namespace saekin
