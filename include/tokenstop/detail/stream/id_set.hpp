#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "../support/compiler.hpp"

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

  TOKENSTOP_DETAIL_INLINE bool contains(Token id) const noexcept {
    return TOKENSTOP_DETAIL_RARELY(static_cast<std::uint64_t>(id) - lowest_ <= width_) &&
           search(id);
  }

 private:
  TOKENSTOP_DETAIL_NOINLINE bool search(Token id) const noexcept {
    return std::binary_search(sorted_.begin(), sorted_.end(), id);
  }

  std::uint64_t lowest_ = 0;
  std::uint64_t width_ = 0;
  std::vector<Token> sorted_;
};

}  // namespace tokenstop::detail
