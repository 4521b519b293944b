#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace tokenstop::detail {

/// Hands out the lowest free slot, so that a padded batch is no wider than its peak.
class SlotPool {
 public:
  explicit SlotPool(std::optional<std::size_t> capacity) noexcept : capacity_(capacity) {}

  bool full() const noexcept { return returned_.empty() && capacity_ == opened_; }

  std::size_t take() noexcept {
    if (returned_.empty()) return opened_++;
    std::pop_heap(returned_.begin(), returned_.end(), higher);
    const std::size_t slot = returned_.back();
    returned_.pop_back();
    return slot;
  }

  void give_back(std::size_t slot) {
    returned_.push_back(slot);
    std::push_heap(returned_.begin(), returned_.end(), higher);
  }

 private:
  static bool higher(std::size_t left, std::size_t right) noexcept { return left > right; }

  std::optional<std::size_t> capacity_;
  std::size_t opened_ = 0;
  std::vector<std::size_t> returned_;  // a heap
};

}  // namespace tokenstop::detail
