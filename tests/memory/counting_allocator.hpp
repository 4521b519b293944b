#pragma once

#include <cstddef>

/// What this program's own operator new has seen.
struct Heap {
  std::size_t allocations = 0;
  std::size_t bytes = 0;  ///< in use now
  std::size_t peak = 0;
};

Heap& heap();

template <class Work>
std::size_t allocations_in(Work work) {
  const std::size_t before = heap().allocations;
  work();
  return heap().allocations - before;
}

template <class Work>
std::size_t peak_bytes_in(Work work) {
  const std::size_t before = heap().peak = heap().bytes;
  work();
  return heap().peak - before;
}
