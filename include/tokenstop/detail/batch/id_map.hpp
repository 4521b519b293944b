#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "../../span.hpp"

namespace tokenstop::detail {

/// Pointers by id, where each id is higher than the last, so that a vector stays sorted.
/// Not a std::map: its header would add a sixth to the time that the core takes to compile.
template <class Pointer>
class IdMap {
 public:
  struct Entry {
    std::uint64_t id;
    Pointer pointer;  // null once erased
  };

  void add(std::uint64_t id, Pointer pointer) {
    // Sweeping only when half are erased costs amortised constant time.
    if (2 * erased_ > entries_.size()) {
      const auto is_erased = [](const Entry& entry) { return !entry.pointer; };
      entries_.erase(std::remove_if(entries_.begin(), entries_.end(), is_erased), entries_.end());
      erased_ = 0;
    }
    entries_.push_back({id, std::move(pointer)});
  }

  /// `id` is in the map.
  void erase(std::uint64_t id) noexcept {
    entries_[entries_.size() - from(id).size()].pointer = nullptr;
    ++erased_;
  }

  Pointer find(std::uint64_t id) const noexcept {
    const Span<const Entry> rest = from(id);
    return !rest.empty() && rest[0].id == id ? rest[0].pointer : nullptr;
  }

  /// The entries from `id` on, erased ones among them. The view dies with the next `add`.
  Span<const Entry> from(std::uint64_t id) const noexcept {
    const Entry* const end = entries_.data() + entries_.size();
    const Entry* const first = std::partition_point(
        entries_.data(), end, [id](const Entry& entry) { return entry.id < id; });
    return {first, static_cast<std::size_t>(end - first)};
  }

 private:
  std::vector<Entry> entries_;
  std::size_t erased_ = 0;
};

}  // namespace tokenstop::detail
