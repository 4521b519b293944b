#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace tokenstop {

/// An immutable set of ids. Copies share it, so a row starts as fast with a thousand as with one.
template <class Token = std::int32_t>
class TokenSet {
 public:
  TokenSet() = default;
  TokenSet(std::initializer_list<Token> ids) : TokenSet(std::vector<Token>(ids)) {}
  TokenSet(std::vector<Token> ids) {
    if (!ids.empty()) shared_ = std::make_shared<const Shared>(std::move(ids));
  }
  /// From any other container of Token.
  template <class Range, class = std::enable_if_t<std::is_same_v<
                             std::decay_t<decltype(*std::declval<const Range&>().begin())>, Token>>>
  TokenSet(const Range& ids) : TokenSet(std::vector<Token>(ids.begin(), ids.end())) {}

  bool contains(Token id) const noexcept {
    return shared_ && shared_->may_contain(id) && std::binary_search(begin(), end(), id);
  }

  /// The distinct ids, in rising order.
  const Token* begin() const noexcept { return shared_ ? shared_->ids.data() : nullptr; }
  const Token* end() const noexcept { return begin() + size(); }
  std::size_t size() const noexcept { return shared_ ? shared_->ids.size() : 0; }
  bool empty() const noexcept { return !shared_; }

 private:
  struct Shared {
    explicit Shared(std::vector<Token> unsorted) : ids(std::move(unsorted)) {
      std::sort(ids.begin(), ids.end());
      ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
      for (const Token id : ids) filter[word(id)] |= bit(id);
    }

    bool may_contain(Token id) const noexcept { return (filter[word(id)] & bit(id)) != 0; }
    static std::size_t word(Token id) noexcept { return static_cast<std::uint16_t>(id) / 64U; }
    static std::uint64_t bit(Token id) noexcept {
      return std::uint64_t{1} << (static_cast<std::uint16_t>(id) % 64U);
    }

    std::vector<Token> ids;
    std::uint64_t filter[1024] = {};  // by an id's low 16 bits: it spares most tokens the search
  };

  std::shared_ptr<const Shared> shared_;  // null for the empty set
};

}  // namespace tokenstop
