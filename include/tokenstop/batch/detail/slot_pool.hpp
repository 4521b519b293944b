#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tokenstop::detail {

/// Hands out the lowest free slot, so that a padded batch is no wider than its peak.
class SlotPool {
 public:
  SlotPool() = default;
  explicit SlotPool(std::optional<std::size_t> capacity) noexcept
      : free_(capacity.value_or(SIZE_MAX)) {}

  bool full() const noexcept { return free_ == 0; }

  std::size_t take() {
    while (lowest_ < is_taken_.size() && is_taken_[lowest_]) ++lowest_;
    if (lowest_ == is_taken_.size()) is_taken_.push_back(false);
    is_taken_[lowest_] = true;
    --free_;
    return lowest_;
  }

  void give_back(std::size_t slot) noexcept {
    is_taken_[slot] = false;
    lowest_ = (std::min)(lowest_, slot);
    ++free_;
  }

 private:
  std::vector<bool> is_taken_;
  std::size_t lowest_ = 0;  // no slot below it is free
  std::size_t free_ = 0;
};

}  // namespace tokenstop::detail
