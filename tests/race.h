#pragma once

#include <cstddef>
#include <functional>
#include <thread>
#include <vector>

namespace saekin {

inline constexpr size_t thread_count = 4;

inline void race(const std::function<void(size_t)>& work) {
  std::vector<std::jthread> threads;
  for (size_t thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back(work, thread);
  }
}

}  // namespace saekin
