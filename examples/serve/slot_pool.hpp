#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "../llama/slots.hpp"

/// The slots that no row has. Each keeps its cache, for the next turn of its conversation.
class SlotPool {
 public:
  explicit SlotPool(Slots& slots)
      : slots_(slots), free_(slots.size()), prompt_sizes_(slots.size()) {
    std::iota(free_.begin(), free_.end(), 0);
  }

  bool empty() const { return free_.empty(); }
  void give_back(std::size_t slot) { free_.push_back(slot); }

  /// A slot whose cache is then a start of the prompt, and lacks at least its last token.
  std::size_t take(const std::vector<llama_token>& prompt) {
    auto best = free_.begin();
    for (auto each = free_.begin(); each != free_.end(); ++each) {
      // A few shared tokens are not worth another conversation's cache.
      const std::size_t count = shared(*each, prompt);
      if (2 * count >= prompt_sizes_[*each] && count > shared(*best, prompt)) best = each;
    }
    const std::size_t slot = *best;
    free_.erase(best);
    slots_.keep(slot, shared(slot, prompt));
    prompt_sizes_[slot] = prompt.size();
    return slot;
  }

 private:
  std::size_t shared(std::size_t slot, const std::vector<llama_token>& prompt) const {
    const std::vector<llama_token>& cached = slots_.cached(slot);
    const auto ends = std::mismatch(cached.begin(), cached.end(), prompt.begin(), prompt.end() - 1);
    return static_cast<std::size_t>(ends.first - cached.begin());
  }

  Slots& slots_;
  std::vector<std::size_t> free_;          // the longest unused is first
  std::vector<std::size_t> prompt_sizes_;  // by slot: of its last row
};
