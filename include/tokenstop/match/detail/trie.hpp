#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../../base/span.hpp"

namespace tokenstop::detail {

/// The KMP failure tables of all stops, flat in one array, with each shared prefix stored once.
/// A node is a prefix of some stop; node 0 is the empty one, and shorter prefixes come first.
/// For the stops "ab", "abc" and "bd":
///
///     node          0    1    2    3    4    5     6
///     prefix        ""   a    b    ab   bd   abc         (not stored)
///     label              a    b    b    d    c
///     first_child   1    3    4    5    6    6     6
///     fail          0    0    0    2    0    0
///     match         0    0    0    1    3    2
///     hold          0    1    1    2    0    0
///
/// A node's children run from its `first_child` to the next node's, so node 0 has nodes 1 and 2,
/// node 4 has none, and node 6 only ends the last range. After "ab", a "d" is no child of node 3.
/// So `next` falls back to node 2, the suffix "b", and goes on to its child 4: "bd" has matched.
template <class Symbol>
class Trie {
 public:
  struct Node {
    std::uint32_t match;        // 1 + the index of the longest stop that ends here, or 0
    std::uint32_t fail;         // the longest proper suffix that is a node, of any stop
    std::uint32_t first_child;  // children are adjacent and sorted by label
  };

  /// `stops` are sorted, distinct and not empty; `symbols` is their total length.
  Trie(const std::vector<View<Symbol>>& stops, std::size_t symbols) {
    struct Sharers {  // the stops [first, last) share a node's prefix of `depth` symbols
      std::uint32_t first, last, depth;
    };
    std::vector<Sharers> sharers(symbols + 1);
    nodes_.resize(symbols + 2);
    labels_.resize(symbols + 1);
    holds_.resize(symbols + 1);
    sharers[0] = {0, static_cast<std::uint32_t>(stops.size()), 0};

    std::uint32_t count = 1;
    for (std::uint32_t index = 0; index < count; ++index) {
      auto [first, last, depth] = sharers[index];
      Node& node = nodes_[index];
      node.match = stops[first].size() == depth ? ++first : nodes_[node.fail].match;
      holds_[index] = first < last ? depth : holds_[node.fail];
      node.first_child = count;
      while (first < last) {
        const Symbol label = stops[first][depth];
        Sharers& child = sharers[count] = {first, first + 1, depth + 1};
        while (child.last < last && stops[child.last][depth] == label) ++child.last;
        first = child.last;
        labels_[count] = label;
        nodes_[count++].fail = index == 0 ? 0 : next(node.fail, label);
      }
    }
    nodes_[count].first_child = count;  // closes the last node's children
    nodes_.resize(count + 1);
    labels_.resize(count);
  }

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(labels_.size()); }
  const Node& operator[](std::uint32_t node) const noexcept { return nodes_[node]; }
  std::uint32_t children_end(std::uint32_t node) const { return nodes_[node + 1].first_child; }
  /// The length of the node's longest suffix that is a proper prefix of some stop.
  std::uint32_t hold(std::uint32_t node) const noexcept { return holds_[node]; }
  /// The last symbol of the node's prefix.
  Symbol label(std::uint32_t node) const noexcept { return labels_[node]; }
  Span<const Symbol> labels() const noexcept { return {labels_.data() + 1, labels_.size() - 1}; }

  /// The longest suffix of (`node`, then `symbol`) that is a node.
  std::uint32_t next(std::uint32_t node, Symbol symbol) const noexcept {
    for (;; node = nodes_[node].fail) {
      std::uint32_t child = nodes_[node].first_child;
      std::uint32_t count = children_end(node) - child;
      // Not std::lower_bound, which branches on each comparison and mispredicts half of them.
      for (; count > 1; count -= count / 2)
        child += labels_[child + count / 2] <= symbol ? count / 2 : 0;
      if (count == 1 && labels_[child] == symbol) return child;
      if (node == 0) return 0;
    }
  }

 private:
  std::vector<Node> nodes_;
  std::vector<Symbol> labels_;
  std::vector<std::uint32_t> holds_;  // apart from the nodes, as every token reads one
};

}  // namespace tokenstop::detail
