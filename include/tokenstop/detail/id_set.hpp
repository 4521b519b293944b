#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tokenstop::detail {

/// A few ids, asked about once a token. EOS ids lie close together, so their range answers first.
template <class Token>
class IdSet {
 public:
  void assign(const std::vector<Token>& ids) {
    sorted_ = ids;
    std::sort(sorted_.begin(), sorted_.end());
    lowest_ = ids.empty() ? ~std::uint64_t{0} : static_cast<std::uint64_t>(sorted_.front());
    width_ = ids.empty() ? 0 : static_cast<std::uint64_t>(sorted_.back()) - lowest_;
  }

  bool contains(Token id) const noexcept {
    return static_cast<std::uint64_t>(id) - lowest_ <= width_ &&
           std::binary_search(sorted_.begin(), sorted_.end(), id);
  }

 private:
  std::uint64_t lowest_ = 0;
  std::uint64_t width_ = 0;
  std::vector<Token> sorted_;
};

}  // namespace tokenstop::detail
