#pragma once

#include <cstddef>
#include <new>

/// What this program's own operator new has seen.
struct Heap {
  std::size_t allocations = 0;
  std::size_t bytes = 0;  ///< in use now
  std::size_t peak = 0;
  std::size_t first_failure = 0;  ///< the allocations with these numbers throw
  std::size_t last_failure = 0;
};

Heap& heap();

template <class Work>
std::size_t allocations_in(Work work) {
  const std::size_t before = heap().allocations;
  work();
  return heap().allocations - before;
}

/// Fails `count` allocations, after `successes`, among those made through `during`.
class FailingHeap {
 public:
  FailingHeap(std::size_t successes, std::size_t count) : successes_(successes), count_(count) {}

  bool has_failed() const { return made_ > successes_; }

  /// Returns false if `work` threw std::bad_alloc.
  template <class Work>
  bool during(Work work) {
    const std::size_t before = heap().allocations;
    heap().first_failure = before - made_ + successes_ + 1;
    heap().last_failure = heap().first_failure + count_ - 1;
    bool returned = true;
    try {
      work();
    } catch (const std::bad_alloc&) {
      returned = false;
    }
    heap().first_failure = heap().last_failure = 0;
    made_ += heap().allocations - before;
    return returned;
  }

 private:
  std::size_t successes_;
  std::size_t count_;
  std::size_t made_ = 0;
};

template <class Work>
std::size_t peak_bytes_in(Work work) {
  const std::size_t before = heap().peak = heap().bytes;
  work();
  return heap().peak - before;
}
